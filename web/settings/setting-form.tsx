// The form for one setting at one scope: its value, the value's source and its editor.
import { useLayoutEffect, useState } from 'preact/hooks';
import type { SettingLayer, SettingScope, SettingsResponse } from '../../protocol/api/agents.ts';
import type { SettingName } from '../../protocol/config/settings.ts';
import { useApp } from '../app/app-context.ts';
import { buildSettingsUrl } from '../app/route.ts';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { useAction } from '../ui/hooks.ts';
import {
  formatExpiry,
  formatLayerSource,
  formatScope,
  formatSettingValue,
  isSetAtScope,
  settingLabels,
} from './setting-labels.ts';

interface Props {
  setting: SettingsResponse['settings'][number];
  scope: SettingScope;
}

/** The field shows `storedText` until the user edits it. Saving an empty field removes the override. */
function useSettingEditor({ setting: { name, layers }, scope }: Props, storedText: string) {
  const { client, permissions, configVersion } = useApp();
  const { busy, failure, run } = useAction();
  const [editedText, setEditedText] = useState<string>();
  const [savedText, setSavedText] = useState<string>();
  // Clear `editedText` only after `layers` has the saved value, so that the previous value never flashes.
  useLayoutEffect(() => {
    if (savedText === editedText) setEditedText(undefined);
    setSavedText(undefined);
  }, [layers]);

  const text = editedText ?? storedText;
  const canEdit = name === 'listening' ? permissions.value.canManageMoods : permissions.value.canConfigureAgents;
  const label = settingLabels[name][1];
  const isOverridden = layers.some((layer) => isSetAtScope(layer, scope));
  const saveValue = (value: string | null) =>
    run(async () => {
      await client.changeSetting({ ...scope, name, value });
      setSavedText(editedText);
      configVersion.value++;
    });
  return {
    canEdit,
    label,
    errorElement: <ErrorMessage text={failure?.replace(`${name}:`, 'Not saved:')} />,
    fieldProps: {
      id: `setting-${name}`,
      value: text,
      onInput: ({ currentTarget }: { currentTarget: { value: string } }) => setEditedText(currentTarget.value),
    },
    onSubmit(event: Event): void {
      event.preventDefault();
      if (!text.trim() && !isOverridden) setEditedText(undefined);
      else if (text !== storedText) void saveValue(text.trim() || null);
    },
    button:
      text !== storedText ? (
        <button type="submit" class="button small primary" aria-label={`Save ${label}`} disabled={busy}>
          Save
        </button>
      ) : (
        canEdit &&
        isOverridden && (
          <button type="button" class="button small" aria-label={`Remove ${label}`} onClick={() => saveValue(null)}>
            Remove
          </button>
        )
      ),
  };
}

const capSettings: SettingName[] = ['unaskedUsdPerDay', 'mentionUsdPerDay', 'wakesPerHour'];

function ValueSource({ setting: { name, layers }, scope }: Props) {
  const { moods } = useApp();
  const formatSource = (layer: SettingLayer) => formatLayerSource(layer, moods.getTitle(layer.mood));
  const effectiveLayer = layers.at(-1);
  if (!effectiveLayer) return null;
  const isAdditionalCap = capSettings.includes(name) && !!effectiveLayer.mood;
  const baseLayer = isAdditionalCap ? layers.findLast(({ mood }) => !mood) : layers.at(-2);
  return (
    <p class="hint source">
      <span class={isSetAtScope(effectiveLayer, scope) ? 'tag new' : 'tag'}>{formatSource(effectiveLayer)}</span>{' '}
      {baseLayer?.value !== undefined &&
        (isAdditionalCap || baseLayer.value !== effectiveLayer.value) &&
        `${isAdditionalCap ? 'within' : 'in place of'} ${formatSettingValue(name, baseLayer.value)} (${formatSource(baseLayer)})`}
    </p>
  );
}

const maxVisibleOverrides = 6;

/** Lists the overrides at narrower scopes, to which the value of this scope does not apply. */
function OtherOverrides({ setting: { name, others } }: Props) {
  const { moods } = useApp();
  const [showsAll, setShowsAll] = useState(false);
  if (others.length === 0) return null;
  const visibleOverrides = showsAll ? others : others.slice(0, maxVisibleOverrides);
  return (
    <p class="hint source">
      Also set:{' '}
      {visibleOverrides.map(({ agent, mood, value, until }, index) => (
        <span key={index}>
          {index > 0 && ' · '}
          <a class="link" href={buildSettingsUrl({ agent, mood })}>
            {value !== undefined && `${formatSettingValue(name, value)} `}
            {formatScope({ agent, mood: moods.getTitle(mood) })}
          </a>
          {formatExpiry(until)}
        </span>
      ))}{' '}
      {visibleOverrides.length < others.length && (
        <button type="button" class="button small" onClick={() => setShowsAll(true)}>
          {others.length - visibleOverrides.length} more
        </button>
      )}
    </p>
  );
}

/** Replaces the descriptions that are written for the config file. */
const descriptionOverrides: Partial<Record<SettingName, string>> = {
  harness: 'The program that runs the agent. After a change, it catches up from the record.',
  considerationsPerHour: 'How often it may consider speaking unasked, in one Mood.',
  wakesPerHour: "How often mentions may wake it. A Mood's value is a further cap there.",
  effort: 'How long the model thinks.',
  listening: 'Listening may speak unasked. Mentions only answers when asked. Hushed holds mentions too.',
};

export function SettingForm(props: Props) {
  const { name, description, type, choices, layers } = props.setting;
  const value = layers.at(-1)?.value;
  const { canEdit, label, errorElement, fieldProps, onSubmit, button } = useSettingEditor(props, `${value ?? ''}`);
  const options = type === 'flag' ? [true, false] : choices;
  return (
    <form class="setting" aria-label={label} onSubmit={onSubmit}>
      <div>
        <label for={fieldProps.id}>{label}</label>
        <p class="hint">{descriptionOverrides[name] ?? description}</p>
        <ValueSource {...props} />
        <OtherOverrides {...props} />
        {errorElement}
      </div>
      <div class="setting-value">
        {button}
        {!canEdit && <output id={fieldProps.id}>{formatSettingValue(name, value)}</output>}
        {canEdit && options && (
          <select {...fieldProps}>
            {value === undefined && <option value="">not set</option>}
            {options.map((option) => (
              <option key={option} value={`${option}`}>
                {formatSettingValue(name, option)}
              </option>
            ))}
          </select>
        )}
        {canEdit && !options && (
          <input
            {...fieldProps}
            inputMode={type === 'number' ? 'decimal' : undefined}
            placeholder="not set"
            autocomplete="off"
            autocapitalize="off"
            spellcheck={false}
          />
        )}
      </div>
    </form>
  );
}

/** Instructions from all layers are concatenated, so every layer is shown. */
export function InstructionsForm(props: Props) {
  const { setting, scope } = props;
  const { moods } = useApp();
  const ownLayer = setting.layers.find((layer) => isSetAtScope(layer, scope) && !layer.until);
  const { canEdit, errorElement, fieldProps, onSubmit, button } = useSettingEditor(props, `${ownLayer?.value ?? ''}`);
  const otherLayers = setting.layers.filter((layer) => layer.value && !(canEdit && layer === ownLayer));
  return (
    <form class="layers" onSubmit={onSubmit}>
      <p class="hint">{setting.description}</p>
      {otherLayers.map((layer, index) => (
        <div key={index} class="excerpt">
          <span class="tag">{formatLayerSource(layer, moods.getTitle(layer.mood))}</span>
          <p class="instructions" dir="auto">
            {layer.value}
          </p>
        </div>
      ))}
      {canEdit ? (
        <label class="labelled">
          Instructions {formatScope({ ...scope, mood: moods.getTitle(scope.mood) })}
          <textarea {...fieldProps} dir="auto" placeholder="None. Everyone who can read the Moods can read these." />
        </label>
      ) : (
        otherLayers.length === 0 && <p>There are none.</p>
      )}
      <OtherOverrides {...props} />
      {errorElement}
      {button && <div class="buttons">{button}</div>}
    </form>
  );
}
