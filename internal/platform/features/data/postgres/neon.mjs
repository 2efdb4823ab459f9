// Sends Neon's drivers to the listener in DATABASE_URL, in the clear. Any other connection is left alone.
import net from 'node:net'
import tls from 'node:tls'

const [, host, port] = /@([\d.]+):(\d+)\//.exec(process.env.DATABASE_URL) ?? []
const { connect } = tls, { fetch } = globalThis

tls.connect = function (options, ...rest) {
  if (!host || options?.host !== host || Number(options.port) !== 443) return connect.call(this, options, ...rest)
  const socket = net.connect(port, host, () => socket.emit('secureConnect'))
  return socket
}

globalThis.fetch = function (url, init) {
  const ours = init?.headers?.['Neon-Connection-String']?.includes(`@${host}:${port}/`)
  return fetch.call(this, ours ? `http://${host}:${port}/sql` : url, init)
}
