import { availableParallelism } from 'node:os';
import type { Control } from '../../control/control.ts';
import type { Config } from '../../protocol/config/config.ts';
import { pickBaseEnvironment } from '../../system/environment.ts';
import type { SandboxSupport } from '../../system/sandbox/detect.ts';
import type { Home } from '../home.ts';
import { resolveGitIdentity } from './agent-environment.ts';
import { buildRunnerSettings } from './runner-settings.ts';
import { buildConfinement } from './sandboxes.ts';
import { SupervisedWorker } from './supervisor.ts';

/** The keeper and one runner per agent, as child processes. They connect when `apply` is called. */
export function startWorkers(home: Home, initialConfig: Config) {
  const keeper = new SupervisedWorker('keeper', 'keeper');
  // Starts one runner per spare core now. More would delay control's start, so `apply` starts the rest.
  const preloadedAgents = initialConfig.agents.slice(0, Math.max(1, availableParallelism() - 1));
  const runners = new Map(preloadedAgents.map(({ name }) => [name, new SupervisedWorker('runner', name)]));

  return {
    /**
     * Makes the workers match `config`. A running turn keeps the settings that it started with. `support` is undefined
     * if the sandbox is off.
     */
    async apply(
      config: Config,
      support: SandboxSupport | undefined,
      { url: server, deriveWorkerKey }: Control,
    ): Promise<void> {
      const runnerSettings = config.agents.map((agent) => buildRunnerSettings(home, config, agent, support));
      keeper.configure({
        server,
        key: deriveWorkerKey({ is: 'keeper' }),
        moodsDirectory: home.moods,
        stateDirectory: home.keeper,
        git: resolveGitIdentity(config.keeper.git ?? {}, process.env),
        secrets: runnerSettings.flatMap(({ secrets }) => secrets),
        confinement:
          support && buildConfinement(home, config, support, home.keeperHome, pickBaseEnvironment(process.env)),
      });
      for (const settings of runnerSettings) {
        const { name } = settings.agent;
        const key = deriveWorkerKey({ is: 'runner', agent: name });
        runners
          .getOrInsertComputed(name, () => new SupervisedWorker('runner', name))
          .configure({ server, key, stateDirectory: home.getRunnerDirectory(name), ...settings });
      }
      const removed = [...runners].filter(([name]) => !config.agents.some((agent) => agent.name === name));
      for (const [name] of removed) runners.delete(name);
      await Promise.all(removed.map(([, runner]) => runner.stop()));
    },
    stop: () => Promise.all([keeper, ...runners.values()].map((worker) => worker.stop())),
  };
}
