#!/usr/bin/env node
// Runs the Go program from this platform's package. Its streams, signals and exit status pass through.
'use strict'

const { spawn } = require('node:child_process')
const { name, version, bin } = require('./package.json')

const [program] = Object.keys(bin)
const windows = process.platform === 'win32'
const carrier = `${name}-${process.platform}-${process.arch}`

function fail(message) {
  console.error(message)
  process.exit(1)
}

let path
try {
  path = require.resolve(`${carrier}/bin/${program}${windows ? '.exe' : ''}`)
} catch {
  fail(
    `The ${program} program for this computer was not installed.\n` +
      `Put ${carrier}-${version}.tgz in the same folder as ${name}-${version}.tgz, and install the latter again, without --omit=optional.`,
  )
}

// These are caught before the program starts, so that none can end the launcher and leave the program behind.
// On Windows the console tells the program itself, and passing a signal on would kill it outright.
const signals = windows ? ['SIGINT', 'SIGBREAK'] : ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']
for (const signal of signals) {
  process.on(signal, () => windows || child.kill(signal))
}

const child = spawn(path, process.argv.slice(2), { stdio: 'inherit' })
child.on('error', (error) => fail(`Could not start ${path}: ${error.message}\nInstall ${name}-${version}.tgz again.`))

// SIGKILL cannot be passed on. It closes this shell's input, though, and the shell then stops the program.
// Windows needs none: there Node's children end with it.
const watchdog = windows ? null : spawn('/bin/sh', ['-c', `read _ || kill ${child.pid}`], { stdio: ['pipe', 'ignore', 'ignore'], detached: true })
watchdog?.on('error', () => {}) // The program works without it.

child.on('exit', (status, signal) => {
  watchdog?.kill('SIGKILL')
  if (signal) {
    process.removeAllListeners(signal)
    process.kill(process.pid, signal)
  }
  // Node ignores some signals, such as SIGPIPE. Those end as a shell would report them.
  process.exit(status ?? 128 + require('node:os').constants.signals[signal])
})
