// Measures the time from a follow-up mention to its first token, for Pi and opencode. The peer is the bare warm
// harness.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { getHarnessCommand, setups } from '../runner/harness/setups.ts';
import { startModel } from '../support/model.ts';
import { startMagenta } from './support/magenta.ts';
import { createRow, interleave } from './support/rows.ts';

const question = 'How is the build?';

/** Starts a harness. Returns a function that sends one JSON request and reads messages until one satisfies `isLast`. */
function startBareHarness(scope, [program, ...args], options) {
  const child = spawn(program, args, { ...options, stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  scope.defer(() => {
    child.kill();
    return closed;
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return async (request, isLast) => {
    const startTime = performance.now();
    let milliseconds: number | undefined;
    child.stdin.write(`${JSON.stringify(request)}\n`);
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      if (/"(text_delta|agent_message_chunk)"/.test(line.value)) milliseconds ??= performance.now() - startTime;
      const last = JSON.parse(line.value);
      if (isLast(last)) return { milliseconds, last };
    }
    throw new Error(`The bare ${program} exited without a reply.`);
  };
}

/** Each function starts a bare harness, and returns a function that runs one turn in it. */
const harnessStarters = {
  Pi(scope, command, options) {
    const sendRequest = startBareHarness(scope, [...command, '--mode', 'rpc'], options);
    return () => sendRequest({ type: 'prompt', message: question }, ({ type }) => type === 'agent_settled');
  },
  async opencode(scope, command, options) {
    const sendRequest = startBareHarness(scope, command, options);
    let id = 0;
    const call = (method, params) =>
      sendRequest({ jsonrpc: '2.0', id: ++id, method, params }, (message) => message.id === id);
    await call('initialize', { protocolVersion: 1 });
    const { sessionId } = (await call('session/new', { cwd: options.cwd, mcpServers: [] })).last.result;
    return () => call('session/prompt', { sessionId, prompt: [{ type: 'text', text: question }] });
  },
};

export default async function (scope) {
  const model = await startModel(() => ({ text: ['All ', 'is ', 'green.'] }));
  scope.defer(() => model.close());
  const buildEnvironment = (user, name) => ({
    ...scope.environment(user),
    ...setups[name].prepare(scope.directory(user), model),
  });
  const installedNames = Object.keys(harnessStarters).filter((name) => existsSync(getHarnessCommand(setups[name])[0]));
  const home = scope.directory('magenta');
  const magenta = await startMagenta(scope, {
    home,
    agents: installedNames.map((name) => ({
      name: name.toLowerCase(),
      harness: setups[name].harness,
      command: getHarnessCommand(setups[name]),
      env: setups[name].prepare(join(home, 'sandbox/agents', name.toLowerCase()), model),
    })),
  });

  const rows = [];
  for (const name of Object.keys(harnessStarters)) {
    const title = `Follow-up mention to first token, ${name}`;
    if (!installedNames.includes(name)) {
      rows.push(createRow(title, 'ms', { ours: null }, { overPeer: 25, note: 'Not installed. Run .ci/harnesses.' }));
      continue;
    }
    const options = { cwd: scope.directory(`bare-${name}`), env: buildEnvironment(`bare-user-${name}`, name) };
    const runTurn = await harnessStarters[name](scope, getHarnessCommand(setups[name]), options);
    const mood = await magenta.mood(name);
    const figures = await interleave(
      { ours: () => mood.ask(`@${name.toLowerCase()} ${question}`), peer: async () => (await runTurn()).milliseconds },
      { rounds: 21, warmUp: 5 },
    );
    rows.push(createRow(title, 'ms', figures, { overPeer: 25 }));
  }
  return rows;
}
