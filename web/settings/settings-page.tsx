import { useEffect, useMemo, useState } from 'preact/hooks';
import type { SettingScope } from '../../protocol/api/agents.ts';
import { useApp } from '../app/app-context.ts';
import { createResource } from '../app/resource.ts';
import { buildSettingsUrl, type SettingsTab } from '../app/route.ts';
import { Disclosure } from '../ui/disclosure.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatDateTime } from '../ui/format.ts';
import { useAsyncData, useDocumentTitle } from '../ui/hooks.ts';
import { MoodSelect } from '../ui/mood-select.tsx';
import { findNextCursor } from '../ui/paging.ts';
import { Tabs } from '../ui/tabs.tsx';
import { PageBody, TopBar } from '../ui/top-bar.tsx';
import { Moderation } from './moderation.tsx';
import { InstructionsForm, SettingForm } from './setting-form.tsx';
import { formatSettingChange, settingLabels } from './setting-labels.ts';
import './settings.css';

export function SettingsPage({ scope, tab }: { scope: SettingScope; tab: SettingsTab | undefined }) {
  const { permissions } = useApp();
  useDocumentTitle('Settings');
  return (
    <>
      <TopBar title="Settings" />
      <PageBody>
        <Tabs<SettingsTab | undefined>
          label="Settings"
          options={[
            [undefined, 'Agents'],
            ['history', 'History'],
            permissions.value.canModerate && ['moderation', 'Moderation'],
          ]}
          selected={tab}
          buildUrl={(value) => buildSettingsUrl({ ...scope, tab: value })}
        />
        {tab === 'moderation' && <Moderation />}
        {tab === 'history' && (
          <ol class="listing" aria-label="Changes">
            <SettingHistory />
          </ol>
        )}
        {!tab && (
          <>
            <ScopePicker scope={scope} />
            {/* The key resets the forms, so that input for one scope is not saved to another. */}
            <SettingGroups key={buildSettingsUrl(scope)} scope={scope} />
          </>
        )}
      </PageBody>
    </>
  );
}

function ScopePicker({ scope }: { scope: SettingScope }) {
  const { me, permissions, router } = useApp();
  const changeScope = (changes: SettingScope) =>
    router.navigate(buildSettingsUrl({ ...scope, ...changes }), 'replaceState');
  const { canManageMoods, canConfigureAgents } = permissions.value;
  return (
    <>
      <div class="filters">
        <select
          aria-label="Agent"
          value={scope.agent ?? ''}
          onChange={(event) => changeScope({ agent: event.currentTarget.value })}
        >
          <option value="">For all agents</option>
          {me.value?.members.map(({ name, is }) => is === 'agent' && <option key={name}>{name}</option>)}
        </select>
        <MoodSelect slug={scope.mood} onChange={(mood) => changeScope({ mood })} />
      </div>
      <p class="hint">
        What is set for an agent overrides what is set everywhere, and what is set in a Mood overrides both.{' '}
        {canConfigureAgents && 'A change holds from the next turn.'}
        {!canConfigureAgents &&
          (canManageMoods ? 'You can change “Listening”. The rest is for trusted people.' : 'You can only read these.')}
      </p>
    </>
  );
}

const settingGroups = Map.groupBy(Object.entries(settingLabels), ([, [group]]) => group);

function SettingGroups({ scope }: { scope: SettingScope }) {
  const { client, configVersion } = useApp();
  // Unlike `useAsyncData`, a resource keeps its data after a failed refresh, so unsaved input stays mounted.
  const resource = useMemo(() => createResource(() => client.settings(scope)), []);
  useEffect(resource.refresh, [configVersion.value]);
  const answer = resource.data.value;
  const sections =
    answer &&
    [...settingGroups].map(([group, entries]) => (
      <section key={group} class="page-section" aria-label={group}>
        <h2>{group}</h2>
        <div class="listing">
          {entries.map(([name]) => {
            const setting = answer.settings.find((candidate) => candidate.name === name);
            const Form = name === 'instructions' ? InstructionsForm : SettingForm;
            return setting && <Form key={name} setting={setting} scope={scope} />;
          })}
        </div>
      </section>
    ));
  return (
    <>
      <ErrorMessage text={resource.failure.value} />
      {sections}
    </>
  );
}

const pageSize = 50;

function SettingHistory({ before }: { before?: number }) {
  const { client, moods, configVersion } = useApp();
  const { data, failure } = useAsyncData(
    () => client.settingHistory({ before, limit: pageSize }),
    [before ?? configVersion.value],
  );
  const [showsNextPage, setShowsNextPage] = useState(false);
  if (!data?.events.length) {
    const statusText = failure ?? (data && `No ${before ? 'earlier change' : 'setting has been changed yet'}.`);
    return statusText ? <li class="muted">{statusText}</li> : null;
  }
  const lastSeq = findNextCursor(data.events, pageSize);
  return (
    <>
      {data.events
        .filter((event) => event.kind === 'setting_changed')
        .map((event) => (
          <li key={event.id}>
            <div>
              {formatSettingChange(event, moods.getTitle(event.mood))}
              {event.text && (
                <Disclosure class="earlier" summary="The text">
                  {() => <p class="excerpt instructions">{event.text}</p>}
                </Disclosure>
              )}
            </div>
            <time class="hint" dateTime={event.at}>
              {formatDateTime(event.at)}
            </time>
          </li>
        ))}
      {lastSeq && showsNextPage && <SettingHistory key={lastSeq} before={lastSeq} />}
      {lastSeq && !showsNextPage && (
        <li>
          <button type="button" class="button small" onClick={() => setShowsNextPage(true)}>
            Show older
          </button>
        </li>
      )}
    </>
  );
}
