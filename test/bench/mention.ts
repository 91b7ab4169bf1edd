// Measures the time from a mention to its first token at a signed-out reader, with a model that responds immediately.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { getClaudeProgram } from '../../runner/harness/claude-code/program.ts';
import { startMagenta } from './support/magenta.ts';
import { createRow, interleave } from './support/rows.ts';

const question = 'How is the build?';
const streamingArgs = ['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'];

/** Runs Claude Code directly, without Magenta. */
function createBareClaude(scope, model) {
  const options = { cwd: scope.directory('bare'), env: { ...scope.environment('bare-user'), ...model.env } };

  function startProcess(args, stdin) {
    const child = spawn(getClaudeProgram(), [...streamingArgs, ...args], {
      ...options,
      stdio: [stdin, 'pipe', 'inherit'],
    });
    const closed = once(child, 'close');
    scope.defer(() => {
      child.kill();
      return closed;
    });
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();

    /** Reads to the end of the turn that was requested at `startTime`. */
    async function turn(startTime) {
      let milliseconds: number | undefined;
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        const message = JSON.parse(line.value);
        if (message.event?.delta?.type === 'text_delta') milliseconds ??= performance.now() - startTime;
        if (message.type === 'result' && milliseconds) return { milliseconds, session: message.session_id };
      }
      throw new Error('The bare Claude Code exited without a reply.');
    }
    return { child, closed, turn };
  }

  return {
    /** Runs one turn in a new process. */
    async once(...args) {
      const startTime = performance.now();
      const { turn, closed } = startProcess([...args, question], 'ignore');
      return (await Promise.all([turn(startTime), closed]))[0];
    },
    /** Starts a persistent process. Returns a sampler that times one turn in it. */
    warm() {
      const { child, turn } = startProcess(['--input-format', 'stream-json'], 'pipe');
      return async () => {
        const startTime = performance.now();
        child.stdin.write(`${JSON.stringify({ type: 'user', message: { role: 'user', content: question } })}\n`);
        return (await turn(startTime)).milliseconds;
      };
    },
  };
}

export default async function (scope) {
  const magenta = await startMagenta(scope, {
    agents: [{ name: 'magent' }, { name: 'cold', warmMemoryMb: 0 }],
    script: () => ({ text: ['All ', 'is ', 'green.'] }),
  });
  const bare = createBareClaude(scope, magenta.model);
  const { session } = await bare.once();
  for (let index = 0; index < 2; index++) await bare.once('--resume', session);
  const measurePeer = async () => (await bare.once('--resume', session, '--fork-session')).milliseconds;

  const mood = await magenta.mood('Follow-ups');
  const followUpTimes = await interleave(
    { ours: () => mood.ask(`@magent ${question}`), peer: measurePeer, floor: bare.warm() },
    { rounds: 11, warmUp: 3 },
  );
  const firstMentionTimes = await interleave(
    {
      ours: async (round) => (await magenta.mood(`First ${round}`)).ask(`@cold ${question}`),
      peer: measurePeer,
      floor: async () => (await bare.once()).milliseconds,
    },
    { rounds: 9 },
  );
  return [
    createRow('Follow-up mention to first token', 'ms', followUpTimes, { ofPeer: 0.25 }),
    createRow('First mention in a Mood to first token', 'ms', firstMentionTimes, { ofPeer: 1.25 }),
  ];
}
