// Preloaded into control and each worker. It adds an adjustable offset to the clock, and accepts commands on a socket
// in the `directory` given in its URL's query.
import childProcess from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { openSync, readdirSync, readFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const directory = new URL(import.meta.url).searchParams.get('directory');

// Passes this process's Node flags, which load the probe, to the workers. Only they have an IPC channel.
const { spawn } = childProcess;
childProcess.spawn = (program, args, options) =>
  spawn(program, options?.stdio?.includes('ipc') ? [...process.execArgv, ...args] : args, options);
syncBuiltinESMExports();

const readOffset = () => Number(readFileSync(join(directory, 'clock'), 'utf8'));
let offset = readOffset();
const getSystemTime = Date.now;
Date.now = () => getSystemTime() + offset;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
});

const clientSockets = new Set();
subscribe('net.client.socket', ({ socket }) => {
  clientSockets.add(socket);
  socket.once('close', () => clientSockets.delete(socket));
});

const leakedBuffers = [];
const commands = {
  clock() {
    offset = readOffset();
  },
  /** Drops all traffic on outgoing TCP connections for `ms`, and then destroys them. */
  async cut(ms) {
    const links = [...clientSockets].filter(({ remotePort }) => remotePort);
    for (const socket of links) socket.removeAllListeners('data').resume().cork();
    await sleep(ms);
    for (const socket of links) socket.destroy();
    return links.length;
  },
  /** Returns the minimum of four samples, since buffers are freed some time after collection and work is ongoing. */
  async measure() {
    let [megabytes, descriptors] = [Infinity, Infinity];
    for (let sampleCount = 0; sampleCount < 4; sampleCount++) {
      globalThis.gc();
      await sleep(100);
      const { heapUsed, external } = process.memoryUsage();
      megabytes = Math.min(megabytes, (heapUsed + external) / 2 ** 20);
      descriptors = Math.min(descriptors, readdirSync('/proc/self/fd').length);
    }
    return { megabytes, descriptors };
  },
  leakMemory: () => leakedBuffers.push(Buffer.alloc(64 * 2 ** 20)),
  leakDescriptors: () => Array.from({ length: 200 }, () => openSync('/dev/null')),
};

createServer((socket) => {
  socket.on('error', () => {});
  socket.once('data', async (data) => {
    const [command, ...args] = JSON.parse(data);
    socket.end(JSON.stringify((await commands[command](...args)) ?? null));
  });
})
  .listen(join(directory, `${process.pid}.sock`))
  .unref();
