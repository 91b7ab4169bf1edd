import type { Agent } from '../../protocol/config/config.ts';
import { Harness } from '../../protocol/config/harness.ts';
import { drivers, getCommand } from './drivers.ts';
import type { LaunchOptions } from './harness.ts';

/** Deletes what any harness stores under `sessionId`: its transcript, its subagents' and its tools' output. */
export async function deleteTranscripts(
  sessionId: string,
  { agent, sandbox, owner }: { agent: Agent } & Pick<LaunchOptions, 'sandbox' | 'owner'>,
  stateDirectory: string,
  { includeMemory = false } = {},
): Promise<void> {
  // A harness chose `sessionId`, and the drivers put it into glob patterns.
  if (!/^[\w-]{16,200}$/.test(sessionId)) return;
  for (const harness of Harness.options) {
    const command = getCommand(agent, harness);
    await drivers[harness].deleteSession(sessionId, {
      command,
      env: agent.env,
      sandbox,
      owner,
      stateDirectory,
      includeMemory,
    });
  }
}
