// Tracks whether a sandbox can start under the current configuration.
import type { Restrictions } from '../../control/context.ts';
import type { Config } from '../../protocol/config/config.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { SandboxSupport } from '../../system/sandbox/detect.ts';
import type { Home } from '../home.ts';
import { needsOwnerLogin } from './runner-settings.ts';
import { exportGitConfig } from './sandbox-git-config.ts';
import { findSandboxSupport } from './sandboxes.ts';

/** While no sandbox can start it is tested this often, so that the admin's fix needs no restart. */
const retryIntervalMs = 5000;

/** `support` is undefined if the sandbox is off. */
type Listener = (config: Config, support: SandboxSupport | undefined) => void;

export function startSandboxMonitor(home: Home, initialConfig: Config) {
  let config = initialConfig;
  let support: SandboxSupport | undefined;
  let listener: Listener | undefined;
  let isStopped = false;
  let restrictions: Restrictions = { agentsOnOwnerLogin: [] };

  /** Tests the sandbox of `config`. Resolves with whether the result differs from the last. */
  async function detectChange(install: boolean): Promise<boolean> {
    const previous = support;
    support = await findSandboxSupport(config, { install });
    const failure = support?.unavailableReason;
    if (failure && failure !== previous?.unavailableReason) console.error(`Full turns are held. ${failure}`);
    return !previous || failure !== previous.unavailableReason;
  }

  /** The result for the sandbox that `config` requests. One that was off has not been tested yet. */
  function publishState(): void {
    const current =
      config.sandbox === false
        ? undefined
        : (support ?? { program: '', unavailableReason: 'The sandbox is being tested.' });
    const agentsOnOwnerLogin = config.agents.filter(needsOwnerLogin).map(({ name }) => name);
    restrictions = { sandboxFailure: current?.unavailableReason, agentsOnOwnerLogin };
    if (!isStopped) listener?.(config, current);
  }

  let pending: Promise<unknown> = Promise.all([detectChange(true), exportGitConfig(home)]);
  function scheduleTest(install: boolean): void {
    pending = pending
      .then(async () => (await detectChange(install)) && publishState())
      .catch((error) => console.error(`The sandbox could not be tested: ${getErrorMessage(error)}`));
  }
  const retryTimer = setInterval(() => support?.unavailableReason && scheduleTest(false), retryIntervalMs).unref();

  return {
    getRestrictions: (): Restrictions => restrictions,
    /** Calls `onChange` once the first test is done, and after each change of the configuration or of the result. */
    async subscribe(onChange: Listener): Promise<void> {
      await pending;
      listener = onChange;
      publishState();
    },
    /** Publishes `next` at once, so that a revocation in it waits for no test. */
    setConfig(next: Config): void {
      config = next;
      publishState();
      if (!support && next.sandbox !== false) scheduleTest(true);
    },
    async stop(): Promise<void> {
      isStopped = true;
      clearInterval(retryTimer);
      await pending;
    },
  };
}
