import type { Agent } from '../../protocol/config/config.ts';
import type { Harness } from '../../protocol/config/harness.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { TurnJob } from '../../protocol/link/runner.ts';
import { buildNoProxyVariables } from '../../system/proxy-bypass.ts';
import type { LookTool } from '../look/tools.ts';
import { acpDriver } from './acp/driver.ts';
import { claudeCodeDriver } from './claude-code/driver.ts';
import { type Driver, type HarnessSession, type LaunchOptions, SessionLostError } from './harness.ts';
import { piDriver } from './pi/driver.ts';

export const drivers: Record<Harness, Driver> = { 'claude-code': claudeCodeDriver, pi: piDriver, acp: acpDriver };

/** The program and arguments that `agent` has configured for `harness`. */
export const getCommand = (agent: Agent, harness: Harness): string[] | undefined =>
  harness === agent.harness ? agent.command : agent.commands[harness];

/** Returns at once, while the session opens. A failure to open it becomes the result of the first turn. */
export function openSession(
  harness: Harness,
  launch: LaunchOptions,
  session: TurnJob['session'],
  lookTools: LookTool[],
): HarnessSession {
  const abortController = new AbortController();
  const { signal } = abortController;
  let openedSession: HarnessSession | undefined;
  const pendingSession = drivers[harness].loadOpener().then(async (open) => {
    signal.throwIfAborted();
    const env = { ...launch.env, ...buildNoProxyVariables(launch.env, launch.mcp.url) };
    openedSession = await open({ ...launch, env }, session, lookTools, signal);
    if (signal.aborted) openedSession.close();
    signal.throwIfAborted();
    return openedSession;
  });
  return {
    ended: pendingSession.then(
      ({ ended }) => ended,
      () => {},
    ),
    run: (...args) =>
      pendingSession.then(
        (opened) => opened.run(...args),
        (error) => ({
          end: error instanceof SessionLostError ? 'session_lost' : 'failure',
          text: getErrorMessage(error),
        }),
      ),
    interrupt: () => (openedSession ? openedSession.interrupt() : abortController.abort()),
    close() {
      abortController.abort();
      openedSession?.close();
    },
  };
}
