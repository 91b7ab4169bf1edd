// Finds the address that a preview listens on.
import { readdir, readFile, readlink } from 'node:fs/promises';
import { get } from 'node:http';
import type { UpstreamAddress } from '../../system/relay.ts';
import { runProcess } from '../../system/run-process.ts';
import { ignoreNotFound } from '../files/trees.ts';

/** `address` is as the kernel prints it: hexadecimal, with the bytes of each word reversed. */
function decodeHost(address: string): string {
  if (/^0+$/.test(address)) return 'localhost';
  const bytes = Buffer.from(address, 'hex').swap32();
  return bytes.length === 4 ? bytes.join('.') : bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:');
}

async function listListenersFromProc(pids: number[]): Promise<UpstreamAddress[]> {
  const openFiles = new Set<string>();
  for (const pid of pids) {
    // The process may have exited.
    const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => []);
    for (const link of await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => ''))))
      openFiles.add(link);
  }
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((table) => ignoreNotFound(readFile(`/proc/net/${table}`, 'utf8'))),
  );
  const listening = tables.join('\n').matchAll(/^ *\d+: (\w+):(\w+) \S+ 0A(?: +\S+){5} +(\d+)/gm);
  return [...listening]
    .filter(([, , , inode]) => openFiles.has(`socket:[${inode}]`))
    .map(([, address = '', port = '']) => ({ host: decodeHost(address), port: Number.parseInt(port, 16) }));
}

async function listListenersFromLsof(pids: number[]): Promise<UpstreamAddress[]> {
  const { stdout } = await runProcess('lsof', ['-nP', '-a', '-p', pids.join(), '-iTCP', '-sTCP:LISTEN', '-Fn'], {
    reject: false,
  });
  return [...stdout.matchAll(/^n\[?(.+?)\]?:(\d+)$/gm)].map(([, host = '', port]) => ({
    host: host === '*' ? 'localhost' : host,
    port: Number(port),
  }));
}

/** The status of GET /, or undefined if `address` sends no HTTP response. */
const requestRootStatus = (address: UpstreamAddress): Promise<number | undefined> =>
  new Promise((resolve) => {
    const request = get({
      ...address,
      agent: false,
      headers: { host: `localhost:${address.port}` },
      signal: AbortSignal.timeout(30_000),
    });
    request.on('error', () => resolve(undefined)).on('response', (response) => resolve(response.resume().statusCode));
  });

/**
 * Selects among the listeners of `pids`: `preferredPort`, else the lowest with a status under 400, else any that
 * responds.
 */
export async function findServer(pids: number[], preferredPort: number): Promise<UpstreamAddress | undefined> {
  if (pids.length === 0) return undefined;
  const listeners = (
    await (process.platform === 'linux' ? listListenersFromProc(pids) : listListenersFromLsof(pids))
  ).sort((a, b) => a.port - b.port);
  const preferredListeners = listeners.filter(({ port }) => port === preferredPort);
  let fallback: UpstreamAddress | undefined;
  for (const address of preferredListeners.length > 0 ? preferredListeners : listeners) {
    const status = await requestRootStatus(address);
    if (status !== undefined && status < 400) return address;
    if (status !== undefined) fallback ??= address;
  }
  return fallback;
}
