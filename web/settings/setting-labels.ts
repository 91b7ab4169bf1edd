// Labels, groups and formatting of settings.
import type { SettingLayer, SettingScope } from '../../protocol/api/agents.ts';
import type { SettingName, SettingValue } from '../../protocol/config/settings.ts';
import type { EventOf } from '../../protocol/events.ts';
import { formatDateTime } from '../ui/format.ts';

/** In display order. The `Record` type requires an entry for each new setting. */
export const settingLabels: Record<SettingName, [group: string, label: string]> = {
  harness: ['Model', 'Harness'],
  model: ['Model', 'Model'],
  effort: ['Model', 'Effort'],
  cheapModel: ['Model', 'Cheap model'],
  instructions: ['Instructions', 'Instructions'],
  listening: ['Speaking unasked', 'Listening'],
  quietSeconds: ['Speaking unasked', 'Seconds of quiet before considering'],
  lookAgainMinutes: ['Speaking unasked', 'Minutes before looking again'],
  restHours: ['Speaking unasked', 'Hours before resting'],
  unpromptedMessages: ['Speaking unasked', 'Unprompted messages'],
  unaskedUsdPerDay: ['Budgets', 'Dollars a day, unasked'],
  mentionUsdPerDay: ['Budgets', 'Dollars a day for mentions'],
  lookUsd: ['Budgets', 'Dollars set aside for a look'],
  considerationsPerHour: ['Budgets', 'Considerations an hour'],
  wakesPerHour: ['Budgets', 'Wakes an hour'],
  hopLimit: ['Chains and loops', 'Turns between agents'],
  passTier: ['Chains and loops', 'Pass full tools on'],
  repeatLimit: ['Chains and loops', 'Repeats of one call'],
  summaries: ['Memory', 'Rolling summary'],
  rotateTokens: ['Memory', 'Tokens before a new session'],
};

/** Falls back to `name`, because old events may refer to a setting that this version does not have. */
const getSettingLabel = (name: string): string => settingLabels[name as SettingName]?.[1] ?? name;

export const listeningLabels = { listening: 'listening', mentions: 'mentions only', hushed: 'hushed' };

export function formatSettingValue(name: string, value: SettingValue | undefined): string {
  if (value === undefined) return 'not set';
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  if (typeof value === 'number') return value.toLocaleString('en', { maximumFractionDigits: 6 });
  return name === 'listening' && value === 'mentions' ? listeningLabels.mentions : value;
}

export const formatExpiry = (until: string | undefined): string => (until ? `, until ${formatDateTime(until)}` : '');

/** Formats a scope whose `mood` is a title, not a slug. */
export const formatScope = ({ agent, mood }: SettingScope): string =>
  [agent && `for ${agent}`, mood ? `in ${mood}` : !agent && 'everywhere'].filter(Boolean).join(' ');

export function formatLayerSource({ from, agent, by, until }: SettingLayer, moodTitle: string | undefined): string {
  switch (from) {
    case 'default':
      return 'the default';
    case 'config':
      return `from magenta.yaml${agent ? `, for ${agent}` : ''}`;
    case 'setting':
      return `set ${formatScope({ agent, mood: moodTitle })} by ${by}${formatExpiry(until)}`;
  }
}

/** Whether `layer` was set at exactly this scope, and can therefore be removed at it. */
export const isSetAtScope = (layer: SettingLayer, { agent, mood }: SettingScope): boolean =>
  layer.from === 'setting' && layer.agent === agent && layer.mood === mood;

/** Describes `change`. `moodTitle` names its Mood, and is undefined if the change is not limited to one. */
export function formatSettingChange(change: EventOf<'setting_changed'>, moodTitle: string | undefined): string {
  const { author, name, agent, value, until } = change;
  const quotedLabel = `“${getSettingLabel(name)}”`;
  const scopeText = formatScope({ agent, mood: moodTitle });
  if (value === null) return `${author} removed what was set as ${quotedLabel} ${scopeText}.`;
  if (name === 'instructions') return `${author} changed the instructions ${scopeText}${formatExpiry(until)}.`;
  return `${author} set ${quotedLabel} to ${formatSettingValue(name, value)} ${scopeText}${formatExpiry(until)}.`;
}
