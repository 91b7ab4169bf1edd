// Reading and changing settings.
import { z } from 'zod';
import type { SettingChange, SettingScope, SettingsResponse } from '../../protocol/api/agents.ts';
import { SettingName, Settings } from '../../protocol/config/settings.ts';
import { MagentaError } from '../../protocol/errors.ts';
import type { Caller } from '../access/callers.ts';
import { getPersonName, requirePermission } from '../access/permissions.ts';
import { formatIsoTime, minute } from '../clock.ts';
import type { Context } from '../context.ts';
import { getMoodBySlug } from '../moods/moods.ts';
import { serverScope } from '../record/record.ts';
import { getDefaultValue, listNarrowerLayers, listSettingLayers, type NamedLayer } from './settings.ts';

function getSettingType(name: SettingName): Pick<SettingsResponse['settings'][number], 'type' | 'choices'> {
  const { enum: choices } = z.toJSONSchema(Settings.shape[name], { unrepresentable: 'any' });
  if (choices) return { type: 'choice', choices: choices.map(String) };
  const type = typeof getDefaultValue(name);
  return { type: type === 'number' ? 'number' : type === 'boolean' ? 'flag' : 'text' };
}

function formatNumberConstraint(name: SettingName): string {
  const { type, minimum, maximum = Number.MAX_SAFE_INTEGER } = z.toJSONSchema(Settings.shape[name]);
  const range = maximum < Number.MAX_SAFE_INTEGER ? `from ${minimum} to ${maximum}` : `of ${minimum} or more`;
  return `expected a ${type === 'integer' ? 'whole ' : ''}number ${range}, such as ${getDefaultValue(name)}`;
}

function resolveScopeKey({ record, config }: Context, { agent, mood }: SettingScope): number {
  if (agent && !config().agents.some(({ name }) => name === agent)) {
    throw new MagentaError('not_found', `There is no agent "${agent}" in magenta.yaml.`);
  }
  return mood ? getMoodBySlug(record.sql, mood).key : serverScope;
}

export function describeSettings(context: Context, scope: SettingScope): SettingsResponse {
  const mood = resolveScopeKey(context, scope);
  const [layers, narrowerLayers] = [
    listSettingLayers(context, scope.agent, mood),
    listNarrowerLayers(context, scope.agent, mood),
  ];
  const selectLayers = (candidates: NamedLayer[], settingName: SettingName) =>
    candidates.flatMap(({ name, ...layer }) => (name === settingName ? layer : []));
  return {
    settings: SettingName.options.map((name) => ({
      name,
      description: Settings.shape[name].description ?? '',
      ...getSettingType(name),
      layers: [{ from: 'default', value: getDefaultValue(name) }, ...selectLayers(layers, name)],
      others: selectLayers(narrowerLayers, name),
    })),
  };
}

/**
 * `listening` requires the `manage` permission. The other settings affect an agent's behaviour or cost, and require
 * `instruct`.
 */
export async function changeSetting(context: Context, caller: Caller, change: SettingChange): Promise<void> {
  const { record, config, clock } = context;
  const { name, agent, minutes } = change;
  requirePermission(caller, name === 'listening' ? 'manage' : 'instruct', config());
  const isNumber = getSettingType(name).type === 'number';
  const coerced =
    typeof change.value === 'string' && change.value.trim() && isNumber ? Number(change.value) : change.value;
  const parsed = coerced === null ? undefined : Settings.shape[name].safeParse(coerced);
  if (parsed?.error) {
    const reason = isNumber ? formatNumberConstraint(name) : parsed.error.issues[0]?.message;
    throw new MagentaError('bad_request', `${name}: ${reason}.`);
  }
  const value = parsed?.data ?? null;
  if (name !== 'instructions' && record.redactor.redactText(`${value}`) !== `${value}`) {
    throw new MagentaError('bad_request', `${name}: settings are public, and this looks like a secret.`);
  }
  // Instructions are free text, so they go in the body, which is redacted.
  const content = name === 'instructions' && value !== null ? { text: `${value}`, value: '' } : { text: '', value };
  const until = minutes && value !== null ? formatIsoTime(clock.now() + minutes * minute) : undefined;
  await record.write((tx) => {
    tx.append(resolveScopeKey(context, change), {
      kind: 'setting_changed',
      author: getPersonName(caller),
      name,
      agent: agent || undefined,
      until,
      ...content,
    });
  });
}
