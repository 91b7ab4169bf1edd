// A real Ethereum node on loopback, which mines a block only on request. `.ci/chain` installs it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { requirePrograms } from '../programs.ts';
import { createBareEnvironment, createTempDirectory } from '../temp-files.ts';

const platformPackage = `anvil-${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
const cacheDirectory = process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache');
process.env.PATH += `:${join(cacheDirectory, 'magenta-anvil/node_modules/@foundry-rs', platformPackage, 'bin')}`;

/** Starts a node whose finalized block is two behind its latest. `times[n]` is the timestamp of block n. */
export async function startAnvil({ genesis, id = 1 }) {
  requirePrograms('anvil');
  const args = ['--port', 0, '--chain-id', id, '--timestamp', genesis, '--slots-in-an-epoch', 1, '--accounts', 0];
  const env = { ...createBareEnvironment(createTempDirectory()), PATH: process.env.PATH };
  const child = spawn('anvil', args.map(String), { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  onTestFinished(() => child.kill('SIGKILL') && closed);
  const url = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => {
      if (line.startsWith('Listening on ')) resolve(`http://${line.slice('Listening on '.length)}`);
    });
    closed.then(() => reject(new Error('anvil exited before it was listening.')));
  });

  const headers = { 'content-type': 'application/json' };
  const sendRpc = async (body) => (await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  async function call(method, ...params) {
    const { result, error } = await sendRpc({ jsonrpc: '2.0', id: 1, method, params });
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
  const times = [genesis];
  /** Mines one block per item of `intervalsSeconds`, that many seconds after the previous block. */
  async function mine(...intervalsSeconds) {
    for (const intervalSeconds of intervalsSeconds) {
      times.push(times.at(-1) + intervalSeconds);
      await call('evm_mine', times.at(-1));
    }
  }
  return { url, times, sendRpc, call, mine };
}
