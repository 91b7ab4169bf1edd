import type { TurnJob } from '../../protocol/link/runner.ts';
import type { HarnessEvent } from '../harness/harness.ts';

/** Returns an event handler, which returns the reason to stop a turn that exceeds `callLimit` or `repeatLimit`. */
export function createRunawayDetector({
  callLimit = Infinity,
  repeatLimit,
}: TurnJob): (event: HarnessEvent) => string | undefined {
  const pendingCalls = new Map<string, { tool: string; input: string }>();
  let callCount = 0;
  let lastOutcome = '';
  let repeatCount = 0;
  return (event) => {
    if (event.type === 'tool_call') {
      // A model varies its `description` of the same command.
      pendingCalls.set(event.call, {
        tool: event.tool,
        input: JSON.stringify({ ...event.input, description: undefined }),
      });
      return ++callCount > callLimit
        ? `Stopped: a look that nobody asked for gets ${callLimit} tool calls.`
        : undefined;
    }
    if (event.type !== 'tool_result') return undefined;
    const call = pendingCalls.get(event.call);
    pendingCalls.delete(event.call);
    const outcome = JSON.stringify([call, event.text]);
    repeatCount = outcome === lastOutcome ? repeatCount + 1 : 1;
    lastOutcome = outcome;
    return repeatCount >= repeatLimit
      ? `Stopped: it made the same ${call?.tool} call ${repeatCount} times, with the same result.`
      : undefined;
  };
}
