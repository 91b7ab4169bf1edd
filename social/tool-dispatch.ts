// Dispatches a tool call. Checks, in order: the halt reason, whether the run has ended or committed, the hat, and the
// input schema. Counts consecutive tool errors.

import { z } from 'zod';
import { MagentaError } from '../protocol/errors.ts';
import type { PluginToolResult } from '../protocol/plugin/plugin.ts';
import { isToolInHat } from './hats.ts';
import { isChallengeOpen } from './moltbook/challenge.ts';
import { pacing } from './rules/cooldowns.ts';
import { getAgentState, getRun, updateAgentState } from './runs.ts';
import { RefusalError, type Tool, type ToolContext } from './tool.ts';

const buildErrorResult = (error: string): PluginToolResult => ({ error: true, output: { error } });

function invokeTool(
  call: ToolContext,
  tools: Map<string, Tool>,
  name: string,
  input: unknown,
): object | Promise<object> {
  const tool = tools.get(name);
  if (!tool) throw new MagentaError('not_found', 'There is no such tool. get_current_hat lists yours.');
  const { hat } = getAgentState(call.state);
  if (!isToolInHat(tool, hat)) {
    const allowedHats = [tool.hats].flat().join(' or ');
    throw new RefusalError(`${name} is not in the ${hat} hat. It is in the ${allowedHats} hat: call switch_hat first.`);
  }
  const parsed = tool.input.safeParse(input);
  if (!parsed.success) throw new MagentaError('bad_request', z.prettifyError(parsed.error));
  return tool.run(parsed.data, call);
}

function recordToolError({ write, clock }: ToolContext): Promise<void> {
  return write((tx) => {
    const { errorsInARow, errorsUntil } = getAgentState(tx);
    updateAgentState(tx, { errorsInARow: errorsInARow + 1 });
    if (errorsInARow + 1 < pacing.maxConsecutiveErrors) return;
    updateAgentState(tx, { errorsUntil: clock.now() + pacing.errorCooldownMs });
    if (errorsUntil <= clock.now()) tx.postNotice('Two tool errors in a row: all actions are queued for an hour.');
  });
}

/** Never rejects. The caller must serialize calls, so that each reads the state that the previous one wrote. */
export async function dispatchToolCall(call: ToolContext, tools: Map<string, Tool>, name: string, input: unknown) {
  const haltReason = call.findHaltReason();
  if (haltReason) return { ...buildErrorResult(`You must stop: ${haltReason}.`), stop: true };
  const { over, committed } = getRun(call.state, call.run);
  const { afterCommit } = tools.get(name) ?? {};
  if (over || (committed && !afterCommit)) {
    // The run is not stopped while a challenge is open, because Moltbook counts an unanswered one against the account.
    if (!over && isChallengeOpen(call.state, call.clock.now()))
      return buildErrorResult('Only moltbook_verify is left in this run.');
    return { ...buildErrorResult('This run has made its one commit, and is over.'), stop: true };
  }
  try {
    const result = await invokeTool(call, tools, name, input);
    if (getAgentState(call.state).errorsInARow > 0) await call.write((tx) => updateAgentState(tx, { errorsInARow: 0 }));
    return { output: result };
  } catch (error) {
    if (!(error instanceof RefusalError)) await recordToolError(call).catch((writeError) => call.log.error(writeError));
    if (error instanceof MagentaError) return buildErrorResult(error.message);
    call.log.error(error);
    return buildErrorResult('The tool failed. The cause is in the log of the server.');
  }
}
