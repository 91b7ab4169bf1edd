import { explainDeniedPath } from '../../system/sandbox/denied-paths.ts';
import type { Sandbox } from '../../system/sandbox/sandbox.ts';
import type { HarnessEvent } from '../harness/harness.ts';

const maxNoticesPerTurn = 5;

/** Returns an event handler, which returns a notice for each path that `sandbox` has denied. */
export function createDenialDetector(sandbox: Sandbox | undefined): (event: HarnessEvent) => string | undefined {
  const pathByCall = new Map<string, string>();
  const notices = new Set<string>();
  return (event) => {
    if (event.type === 'tool_call') {
      // The error of a file tool may omit the path.
      const path = Object.entries(event.input).find(([name]) => /path$/i.test(name))?.[1];
      if (typeof path === 'string') pathByCall.set(event.call, path);
    }
    if (event.type !== 'tool_result' || notices.size >= maxNoticesPerTurn) return undefined;
    const notice = explainDeniedPath(sandbox, event.text, event.error ? pathByCall.get(event.call) : undefined);
    if (!notice || notices.has(notice)) return undefined;
    notices.add(notice);
    return notice;
  };
}
