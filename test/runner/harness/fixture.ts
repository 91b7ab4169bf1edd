// A real harness for a test: under its bare driver, or as the agent of a whole server.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openSession } from '../../../runner/harness/drivers.ts';
import { markerVariable, terminateProcessTree } from '../../../system/process-tree.ts';
import { startBareControl } from '../../support/control.ts';
import { startMagenta } from '../../support/magenta.ts';
import { startModel } from '../../support/model.ts';
import { requirePrograms } from '../../support/programs.ts';
import { createBareEnvironment } from '../../support/temp-files.ts';
import { getHarnessCommand, setups } from './setups.ts';

/** Only the pinned versions are tested, so a program elsewhere on PATH does not count. */
export function requireHarnessCommand(setup) {
  const command = getHarnessCommand(setup);
  if (command && !existsSync(command[0])) requirePrograms(`${setup.program[0]} from .ci/harnesses`);
  return command;
}

export async function startMagentaWith(name, config = {}) {
  const setup = setups[name];
  const command = requireHarnessCommand(setup);
  const magenta = await startMagenta({ config });
  const env = setup.prepare(config.sandbox === false ? magenta.env.HOME : magenta.agentHome, magenta.model);
  const agentConfig = { name: 'magent', harness: setup.harness, command, env };
  if (command) await magenta.reconfigure({ ...config, agents: [agentConfig] });
  return Object.assign(magenta, { agentConfig });
}

/** The driver, with the scripted model and the tools of a real control. */
export async function startDriver(name) {
  const setup = setups[name];
  const command = requireHarnessCommand(setup);
  const [bare, model] = [await startBareControl(), await startModel()];
  onTestFinished(() => model.close());
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  await mood.say('@magent hello');
  const env = createBareEnvironment(bare.root);
  const launch = {
    directory: mood.directory,
    tier: 'full',
    instructions: 'Be brief.',
    mcp: { url: `${bare.url}/mcp`, token: (await runner.waitForJob(0)).token },
    mcpServers: {},
    command,
    stateDirectory: join(bare.root, 'runner'),
    env: { ...env, ...setup.prepare(env.HOME, model) },
    moodHooks: false,
  };

  function open(requested, changes) {
    const marker = randomUUID();
    const markedLaunch = { ...launch, env: { ...launch.env, [markerVariable]: marker }, ...changes };
    const harness = openSession(setup.harness, markedLaunch, requested, []);
    const session = {
      harness,
      /** What the latest turn has emitted so far. */
      listEvents: (type) => session.events.filter((event) => event.type === type),
      async ask(prompt, { action = 'answer', beforeChange = async () => undefined } = {}) {
        session.events = [];
        const result = await harness.run(action, prompt, { emit: (event) => session.events.push(event), beforeChange });
        session.id = session.listEvents('session')[0]?.id;
        return result;
      },
      close: () => terminateProcessTree(marker).finally(() => harness.close()),
    };
    onTestFinished(session.close);
    return session;
  }
  return { ...setup, bare, model, launch, open, getLastRequestText: () => model.requests.at(-1).all };
}
