// Resolves each setting for an agent in a Mood, and tracks the source of each value.
import type { SettingLayer } from '../../protocol/api/agents.ts';
import type { Config } from '../../protocol/config/config.ts';
import { type SettingName, Settings, type SettingValue } from '../../protocol/config/settings.ts';
import { formatIsoTime } from '../clock.ts';
import type { Context } from '../context.ts';
import { getMoodByKey } from '../moods/moods.ts';
import type { Sql } from '../record/database.ts';
import { serverScope } from '../record/record.ts';

const defaults = Settings.parse({});

export type NamedLayer = SettingLayer & { name: SettingName };

/** Lists the keys of a Mood's ancestors, root first, followed by `key`. */
function listAncestorKeys(sql: Sql, key: number): number[] {
  const { parent } = getMoodByKey(sql, key);
  return parent === null ? [key] : [...listAncestorKeys(sql, parent), key];
}

interface SettingRow {
  name: SettingName;
  agent: string;
  slug: string | null;
  value: string;
  until: number | null;
  author: string;
}

const columns = 's.name, s.agent, m.slug, s.value, s.until, s.author';

const toLayer = ({ name, agent, slug, value, until, author }: SettingRow): NamedLayer => ({
  from: 'setting',
  name,
  agent: agent || undefined,
  mood: slug ?? undefined,
  value: JSON.parse(value) as SettingValue,
  until: until === null ? undefined : formatIsoTime(until),
  by: author,
});

const toConfigLayers = (values: Partial<Settings>, agent?: string) =>
  Object.entries(values).flatMap(([name, value]): NamedLayer[] =>
    value === undefined ? [] : [{ from: 'config', name: name as SettingName, value, agent }],
  );

const listAgentConfigLayers = ({ name, harness, model, effort }: Config['agents'][number]) =>
  toConfigLayers({ harness, model, effort }, name);

const serializeScopeKeys = (sql: Sql, mood: number): string =>
  JSON.stringify(mood === serverScope ? [serverScope] : [serverScope, ...listAncestorKeys(sql, mood)]);

/** Lists the non-default values for `agent` in `mood`, in ascending precedence. Both parameters are optional. */
export function listSettingLayers(
  { record: { sql }, config, clock }: Context,
  agent = '',
  mood = serverScope,
): NamedLayer[] {
  const { settings, limits, agents } = config();
  const rows = sql.all<SettingRow>(
    `SELECT ${columns} FROM json_each(?) place
     CROSS JOIN settings s ON s.mood = place.value LEFT JOIN moods m ON m.key = s.mood
     WHERE s.agent IN ('', ?) AND (s.until IS NULL OR s.until > ?) ORDER BY place.key, s.agent, s.timed`,
    ...[serializeScopeKeys(sql, mood), agent, clock.now()],
  );
  return [
    ...toConfigLayers({ wakesPerHour: limits.wakesPerHour, ...settings }),
    ...agents.filter(({ name }) => name === agent).flatMap(listAgentConfigLayers),
    ...rows.map(toLayer),
  ];
}

/**
 * Lists the layers that `listSettingLayers` omits because `agent` or `mood` is unset. The text of `instructions` is
 * omitted.
 */
export function listNarrowerLayers(
  { record: { sql }, config, clock }: Context,
  agent = '',
  mood = serverScope,
): NamedLayer[] {
  const rows = sql.all<SettingRow>(
    `SELECT ${columns}, s.agent IN ('', $agent) AS theirs, s.mood IN (SELECT value FROM json_each($scopeKeys)) AS here
     FROM settings s LEFT JOIN moods m ON m.key = s.mood
     WHERE (theirs OR $agent = '') AND (here OR $mood = ${serverScope}) AND NOT (theirs AND here)
       AND (s.until IS NULL OR s.until > $now) ORDER BY s.mood, s.agent, s.timed`,
    { agent, mood, scopeKeys: serializeScopeKeys(sql, mood), now: clock.now() },
  );
  return [
    ...(agent ? [] : config().agents.flatMap(listAgentConfigLayers)),
    ...rows.map(toLayer).map((layer) => (layer.name === 'instructions' ? { ...layer, value: undefined } : layer)),
  ];
}

export type LimitName = 'unaskedUsdPerDay' | 'mentionUsdPerDay' | 'wakesPerHour';

export interface ResolvedSettings extends Settings {
  /** The additional limits for this Mood only. The top-level limits apply to the agent across all Moods. */
  moodLimits: Partial<Record<LimitName, number>>;
  /** When the timed value of `listening` expires. */
  listeningUntil: number | undefined;
}

const isLimitName = (name: SettingName): name is LimitName => name.endsWith('PerDay') || name === 'wakesPerHour';

export function resolveSettings(context: Context, agent: string, mood?: number): ResolvedSettings {
  const layers = listSettingLayers(context, agent, mood);
  const resolved: ResolvedSettings = { ...defaults, moodLimits: {}, listeningUntil: undefined };
  const instructions: SettingValue[] = [];
  for (const layer of layers) {
    const { name, value = '', until } = layer;
    if (name === 'instructions') instructions.push(value);
    else Object.assign(isLimitName(name) && layer.mood ? resolved.moodLimits : resolved, { [name]: value });
    if (name === 'listening') resolved.listeningUntil = until ? Date.parse(until) : undefined;
  }
  // The config's `model` is valid only for the agent's configured harness.
  const agentConfig = context.config().agents.find(({ name }) => name === agent);
  if (resolved.harness !== agentConfig?.harness && layers.findLast(({ name }) => name === 'model')?.from === 'config')
    resolved.model = undefined;
  return { ...resolved, instructions: instructions.filter(Boolean).join('\n\n') };
}

export const getDefaultValue = (name: SettingName): SettingValue | undefined => defaults[name];
