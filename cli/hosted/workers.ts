// The runner and the keeper, in their containers.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { containerPaths, ports, settingsFiles } from '../../host/layout.ts';
import type { KeeperFile, RunnerFile } from '../../host/settings.ts';
import { resolveAgent, resolveGitIdentity } from '../embedded/agent-environment.ts';
import { scheduleExit, waitForStopSignal } from '../exit.ts';
import { createLogger, readSettingsFile, watchSettingsFile } from './service.ts';

function readRunnerSettings() {
  const { server, key, own: configured, secrets }: RunnerFile = JSON.parse(readSettingsFile(settingsFiles.worker));
  // The container's environment comes from the image, so the agent inherits all of it.
  const { agent, ...resolved } = resolveAgent(configured, { ...process.env, ...secrets });
  const env = { ...(process.env as Record<string, string>), ...agent.env };
  return { server, key, ...resolved, agent: { ...agent, env } };
}

/** For `magenta doctor`, which runs this in the agent's container. */
export async function checkOwnHarness(): Promise<void> {
  const { checkHarness } = await import('../../runner/harness/check.ts');
  console.log(JSON.stringify(await checkHarness(readRunnerSettings().agent)));
}

/** Exits when its key changes. Docker restarts it with the new one. */
export async function runRunner(): Promise<void> {
  const { startRunner } = await import('../../runner/runner.ts');
  const log = createLogger('runner');
  const initialSettings = readRunnerSettings();
  const worker = await startRunner({ ...initialSettings, log, stateDirectory: join(homedir(), '.runner') });
  const keyChange = Promise.withResolvers<void>();
  function reloadSettings(): void {
    try {
      const next = readRunnerSettings();
      if (next.key === initialSettings.key) worker.reconfigure(next);
      else keyChange.resolve();
    } catch (error) {
      // The agent was removed or has a new uid. Its running turn may still complete.
      log.warn(error);
    }
  }
  watchSettingsFile(settingsFiles.worker, reloadSettings);
  reloadSettings();
  await Promise.race([waitForStopSignal(), keyChange.promise]);
  await worker.close();
  scheduleExit();
}

/** Exits when its settings change. The workbench restarts it with the new ones. */
export async function runKeeper(): Promise<void> {
  const { startKeeper } = await import('../../workbench/keeper.ts');
  const settingsChange = new Promise<void>((resolve) => watchSettingsFile(settingsFiles.worker, resolve));
  const stopped = Promise.race([settingsChange, waitForStopSignal()]);
  const { server, key, own: configured, secrets }: KeeperFile = JSON.parse(readSettingsFile(settingsFiles.worker));
  const worker = await startKeeper({
    server,
    key,
    log: createLogger('keeper'),
    moodsDirectory: containerPaths.moods,
    stateDirectory: join(homedir(), '.keeper'),
    git: resolveGitIdentity(configured.git ?? {}, secrets),
    previews: { address: configured.address, port: ports.previews },
  });
  await stopped;
  await worker.close();
  scheduleExit();
}
