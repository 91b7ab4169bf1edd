import { type Conversation, hasNewer } from '../chat/conversation.ts';

/** Activity labels, keyed by lower-case tool name. */
const activityLabels = new Map(
  Object.entries({
    'running a command': ['bash'],
    reading: ['read'],
    'editing a file': ['write', 'edit', 'notebookedit'],
    searching: ['grep', 'glob'],
    'reading the web': ['webfetch', 'websearch'],
    'directing a subagent': ['task', 'agent'],
  }).flatMap(([label, tools]) => tools.map((tool) => [tool, label] as const)),
);

/**
 * Describes what the running turn `turnId` is doing. Derived only from events, so a tool call with no output never
 * expires.
 */
export function describeActivity(state: Conversation, turnId: string): string {
  const events = hasNewer(state) ? [] : state.events.filter((event) => event.turn === turnId);
  if (events.some(({ kind }) => kind === 'stop_requested')) return 'stopping';
  const block = state.blocks.findLast((candidate) => candidate.turn === turnId);
  if (block) return block.of === 'thought' ? 'thinking' : 'writing';
  const eventsSinceResume = events.slice(events.findLastIndex(({ kind }) => kind === 'turn_resumed') + 1);
  const completedCalls = new Set(
    eventsSinceResume.flatMap((event) => (event.kind === 'tool_result' ? event.call : [])),
  );
  const call = eventsSinceResume
    .filter((event) => event.kind === 'tool_call')
    .findLast(({ call }) => !completedCalls.has(call));
  return call ? (activityLabels.get(call.tool.toLowerCase()) ?? `using ${formatToolName(call.tool)}`) : 'working';
}

/** Removes the `mcp__<server>__` prefix from `tool`. */
export const formatToolName = (tool: string): string => tool.replace(/^mcp__.+?__/, '');
