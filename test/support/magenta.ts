// Runs `magenta up` in a temporary home until the test ends, with the real Claude Code and the scripted model.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { createClient } from '../../protocol/client/client.ts';
import { createConversation } from './conversation.ts';
import { startModel } from './model.ts';
import { createSshKey, signInWith, team } from './people.ts';
import { createBareEnvironment, createTempDirectory } from './temp-files.ts';

export const mainFile = fileURLToPath(new URL('../../cli/main.ts', import.meta.url));

/** Runs the `magenta` command with `args`. Resolves for any exit code. */
export const runCommand = (args, env, options = {}) =>
  execa(process.execPath, [mainFile, ...args], { env, extendEnv: false, reject: false, ...options });

/** Spawns a server process, and resolves when it has printed its URL. */
export async function spawnServer(command, args, env, options = {}) {
  const child = spawn(command, args, { env, stdio: ['ignore', 'pipe', 'pipe'], ...options });
  // The workers inherit these pipes, so "close" is emitted only when they have exited too.
  const server = { child, output: '', closed: once(child, 'close') };
  server.stop = (signal = 'SIGTERM') => {
    child.kill(signal);
    return server.closed;
  };
  onTestFinished(() => server.stop());
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        server.output += text;
        if (/listening on.*Ctrl\+C/s.test(server.output)) resolve();
      });
    }
    server.closed.then(() => reject(new Error(`The server exited before it was listening:\n${server.output}`)));
  });
  server.url = /listening on (\S+)/.exec(server.output)[1];
  server.link = /\S+\/login#\S+/.exec(server.output)?.[0];
  return server;
}

/**
 * The default config has the people ada (trusted admin), grace (trusted) and bob (neither), and the agent magent, which
 * answers only mentions. `config` replaces top-level keys, and with `config: null` no file is written. `env` is added
 * to the server's environment.
 */
export async function startMagenta({ script, config = {}, env: extraEnv = {} } = {}) {
  const root = createTempDirectory();
  const home = join(root, 'magenta');
  const model = await startModel(script);
  onTestFinished(() => model.close());
  const env = { ...createBareEnvironment(root), MAGENTA_HOME: home, ...model.env, ...extraEnv };
  const keys =
    config &&
    Object.fromEntries(await Promise.all(team.map(async ({ name }) => [name, await createSshKey(root, name)])));

  function writeConfig(overrides) {
    const people = team.map((person) => ({ ...person, keys: [keys[person.name].line] }));
    const defaults = {
      people,
      agents: [{ name: 'magent' }],
      limits: { postsPerMinute: 1000 },
      settings: { listening: 'mentions', summaries: false },
    };
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, 'magenta.yaml'), stringify({ ...defaults, ...overrides }));
  }
  if (config) writeConfig(config);

  const magenta = {
    root,
    home,
    /** HOME in the sandbox of the agent magent. */
    agentHome: join(home, 'sandbox/agents/magent'),
    model,
    env,
    keys,
    /** Starts the server. A restart uses the same port. */
    async start() {
      const port = magenta.url ? new URL(magenta.url).port : '0';
      magenta.server = await spawnServer(process.execPath, [mainFile, 'up', '--port', port], env);
      magenta.url = magenta.server.url;
      /** The client of the server's own account, which is ada. A restart replaces it. */
      magenta.owner = createClient(magenta.url, JSON.parse(readFileSync(join(home, 'server.json'), 'utf8')).token);
      await expect.poll(async () => (await magenta.owner.health()).workers.every(({ online }) => online)).toBe(true);
    },
    stop: (signal) => magenta.server.stop(signal),
    /** Rewrites the config, and resolves once the server has reloaded it. */
    async reconfigure(overrides) {
      const countReloads = () => magenta.server.output.split('Reloaded').length;
      const previousCount = countReloads();
      writeConfig(overrides);
      await expect.poll(countReloads).toBeGreaterThan(previousCount);
    },
    /** Returns a client that is signed in with the SSH key of `name`. */
    signInAs: async (name) => createClient(magenta.url, (await signInWith(magenta.url, keys[name], 'token')).token),
    /** Returns a one-time sign-in link for `name`. */
    createSignInLink: async (name) => (await signInWith(magenta.url, keys[name], 'link')).link,
    run: (args, options) => runCommand(args, env, options),
    /** Creates a Mood, and returns its conversation. */
    createMood: async (title = 'Kitchen') =>
      createConversation(() => magenta.owner, await magenta.owner.createMood(title)),
  };
  await magenta.start();
  return magenta;
}
