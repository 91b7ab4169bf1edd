// The tools that report the agent's state: as JSON, as an ASCII map, and as one line.
import { z } from 'zod';
import type { PluginHost } from '../../protocol/plugin/plugin.ts';
import type { SocialStatus } from '../../protocol/social/api.ts';
import { clamp } from '../clamp.ts';
import { getSocialStatus } from '../status.ts';
import { formatIsoTime, minute } from '../time.ts';
import { defineTool, type ToolContext } from '../tool.ts';
import { postmortems } from './postmortems.ts';
import { listUsage } from './usage.ts';

const barWidth = 20;

function formatBar(fraction: number): string {
  const filled = Math.round(barWidth * clamp(fraction || 0, 0, 1));
  return `[${'#'.repeat(filled).padEnd(barWidth, '.')}]`;
}

const countMinutesUntil = (now: number, time: number): number => Math.max(0, Math.ceil((time - now) / minute));

const formatAgentState = ({ hat, publishing, awaiting }: SocialStatus): string =>
  `hat ${hat}; publishing ${publishing ? 'on' : 'by approval'}; ${awaiting} awaiting approval`;

const formatCooldowns = ({ cooldowns, now }: SocialStatus): string[] =>
  cooldowns.map(
    ({ rule, platforms, until }) => `${rule} on ${platforms.join('+')} for ${countMinutesUntil(now, until)} min`,
  );

const formatRecentCommits = ({ state }: PluginHost): string[] =>
  state
    .list(postmortems, { newestFirst: true, limit: 3 })
    .map(({ at, platform, action, outcome }) => `${formatIsoTime(at)} ${platform} ${action} ${outcome}`);

/** Returns an array of lines, because the line breaks of one string would reach the model JSON-escaped. */
function formatStateMap(call: ToolContext): string[] {
  const status = getSocialStatus(call);
  const usage = listUsage(call);
  const width = Math.max(...usage.map(({ part }) => part.length));
  const formatGauge = (name: string, fraction: number, label: string) =>
    `${name.padEnd(width)} ${formatBar(fraction)} ${label}`;
  const sections = {
    STATE: [`${status.agent} at ${formatIsoTime(status.now)}`, formatAgentState(status)],
    SIGNALS: status.pressures.map(({ signal, pressure, dueAt }) =>
      formatGauge(signal, pressure, `${pressure.toFixed(2)}, due in ${countMinutesUntil(status.now, dueAt)} min`),
    ),
    COOLDOWNS: formatCooldowns(status),
    CONTEXT: usage.map(({ part, used, of, unit }) => formatGauge(part, used / of, `${used}/${of} ${unit}`)),
    COMMITS: formatRecentCommits(call),
  };
  return Object.entries(sections).flatMap(([title, lines]) => [
    `+-- ${title} `.padEnd(40, '-'),
    ...(lines.length > 0 ? lines : ['none']).map((line) => `| ${line}`),
  ]);
}

function formatCompactState(call: ToolContext): string {
  const status = getSocialStatus(call);
  const parts = {
    signals: status.pressures.map(({ signal, pressure }) => `${signal} ${pressure.toFixed(2)}`),
    cooldowns: formatCooldowns(status),
    context: listUsage(call).flatMap(({ part, used, of }) => (used > 0 ? [`${part} ${used}/${of}`] : [])),
    commits: formatRecentCommits(call),
  };
  const sections = Object.entries(parts).map(([name, items]) => `${name}: ${items.join(', ') || 'none'}`);
  return [`${status.agent} ${formatIsoTime(status.now)}: ${formatAgentState(status)}`, ...sections].join(' | ');
}

const defineIntrospectionTool = (description: string, buildResult: (call: ToolContext) => object) =>
  defineTool({ description, hats: 'all', input: z.strictObject({}), run: (_, call) => buildResult(call) });

export const introspectionTools = {
  load_agent_state: defineIntrospectionTool(
    'Your hat, pressures, cooldowns, memory use and last commits, as data.',
    (call) => {
      const { now, hat, platforms, publishing, awaiting, pressures, cooldowns } = getSocialStatus(call);
      return {
        ...{ now: formatIsoTime(now), hat, platforms, publishing, awaiting },
        pressures: pressures.map((item) => ({ ...item, dueAt: formatIsoTime(item.dueAt) })),
        cooldowns: cooldowns.map((item) => ({ ...item, until: formatIsoTime(item.until) })),
        usage: listUsage(call),
        commits: formatRecentCommits(call),
      };
    },
  ),
  hypercontext_map: defineIntrospectionTool(
    'An ASCII map of your state: signals, cooldowns, context and slots.',
    (call) => ({
      map: formatStateMap(call),
    }),
  ),
  hypercontext_compact: defineIntrospectionTool(
    'Your state in one dense line, to recover from or to hand on.',
    (call) => ({
      state: formatCompactState(call),
    }),
  ),
};
