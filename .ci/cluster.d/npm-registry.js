// node npm-registry.js CACHE REGISTRY HOST PORT answers as that registry did when npm filled the cache from it.
const { execSync } = require('child_process')
const { realpathSync } = require('fs')
const { createServer } = require('http')
const { createRequire } = require('module')

const npm = realpathSync(execSync('command -v npm').toString().trim())
const cacache = createRequire(npm)('cacache')
const [cache, registry, host, port] = process.argv.slice(2)
const folder = cache + '/_cacache'
const origin = registry.replace(/\/$/, '')
const entries = cacache.ls(folder).then(Object.values)

createServer(async (request, response) => {
  const wanted = decodeURIComponent(origin + request.url)
  const entry = (await entries).find((each) => decodeURIComponent(each.metadata?.url) === wanted)
  if (!entry) return response.writeHead(404).end()
  const { data } = await cacache.get(folder, entry.key)
  // A package's description says where its archives are.
  response.end(wanted.endsWith('.tgz') ? data : data.toString().replaceAll(origin, 'http://' + request.headers.host))
}).listen(port, host)
