import type { NewWatch, Watch } from '../../protocol/api/watches.ts';
import { useApp } from '../app/app-context.ts';
import { acceptsPosts } from '../app/mood-list.ts';
import type { OpenMood } from '../chat/conversation.ts';
import type { MoodStore } from '../chat/mood-store.ts';
import { Checkbox, ReadingDialog, readFormValues, TextInput } from '../ui/dialog.tsx';
import { ExternalLink } from '../ui/external-link.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatDateTime, joinDetails } from '../ui/format.ts';
import { useAction, useAsyncData } from '../ui/hooks.ts';
import { IconButton } from '../ui/icon.tsx';

const sourceLabels: Record<Watch['source'], string> = {
  issue: 'issue',
  pull: 'pull request',
  branch: 'branch',
  wiki: 'wiki',
  health: 'health',
  schedule: 'schedule',
};

export function WatchlistDialog({ store, mood, onClose }: { store: MoodStore; mood: OpenMood; onClose(): void }) {
  const { client, permissions } = useApp();
  const { slug } = mood;
  const { data, failure } = useAsyncData(
    () => client.request('GET /api/moods/:slug/watches', { params: { slug } }),
    [store.versions.watches.value],
  );
  const removal = useAction();
  const removeWatch = ({ id }: Watch) =>
    removal.run(() => client.request('DELETE /api/moods/:slug/watches/:id', { params: { slug, id } }));
  return (
    <ReadingDialog title="Watchlist" onClose={onClose}>
      <p class="hint">A change in what is watched becomes one line here, and may wake the agent for a look.</p>
      <ErrorMessage text={failure ?? removal.failure} />
      {data && (
        <ul class="listing" aria-label="Watches">
          {data.watches.length === 0 && <li class="muted">Nothing is watched here.</li>}
          {data.watches.map((watch) => (
            <li key={watch.id}>
              <WatchView watch={watch} />
              {permissions.value.canManageMoods && (
                <IconButton icon="trash" label={`Stop watching ${watch.target}`} onClick={() => removeWatch(watch)} />
              )}
            </li>
          ))}
        </ul>
      )}
      {data && permissions.value.canManageMoods && acceptsPosts(mood) && (
        <AddWatchForm slug={slug} canUseToken={data.hasToken && permissions.value.canModerate} />
      )}
    </ReadingDialog>
  );
}

function WatchView({ watch }: { watch: Watch }) {
  const { source, target, url, status, problem, author, wakes, useToken, nextAt } = watch;
  const detailParts = [
    `Added by ${author}`,
    !wakes && 'wakes nobody',
    useToken && "read with the server's token",
    nextAt ? `next ${formatDateTime(nextAt)}` : 'paused',
  ];
  return (
    <div>
      <span class="tag">{sourceLabels[source]}</span> <strong>{target}</strong>{' '}
      <ExternalLink url={url}>Open</ExternalLink>
      {source !== 'schedule' && <p dir="auto">{status}</p>}
      {problem && <p class="failure">{problem}</p>}
      <p class="hint">{joinDetails(detailParts)}</p>
    </div>
  );
}

const examples: [kind: string, example: string, needsWiki?: true][] = [
  ['Issue or PR', 'owner/repo#12'],
  ['Branch', 'owner/repo main'],
  ['Wiki page', '[[Release plan]]', true],
  ['Health', 'https://example.org/up'],
  ['Schedule', '0 9 * * mon Plan the week'],
];

function AddWatchForm({ slug, canUseToken }: { slug: string; canUseToken: boolean }) {
  const { client, me } = useApp();
  const { busy, failure, run } = useAction();

  function onSubmit(event: Event): void {
    event.preventDefault();
    if (busy) return;
    const form = event.currentTarget as HTMLFormElement;
    const values = readFormValues(form);
    const watch: NewWatch = {
      what: values.getText('what'),
      wakes: values.isChecked('wakes'),
      useToken: values.isChecked('useToken'),
      timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    };
    void run(() =>
      client.request('POST /api/moods/:slug/watches', { params: { slug }, body: watch }).then(() => form.reset()),
    );
  }

  return (
    <form onSubmit={onSubmit}>
      <TextInput name="what" label="What to watch" placeholder="owner/repo#12" isVerbatim />
      <dl class="hint examples">
        {examples.map(
          ([kind, example, needsWiki]) =>
            (!needsWiki || me.value?.wiki?.readable) && (
              <div key={kind}>
                <dt>{kind}</dt>
                <dd>
                  <code>{example}</code>
                </dd>
              </div>
            ),
        )}
      </dl>
      <Checkbox name="wakes" label="Let a change wake the agent" defaultChecked />
      {canUseToken && (
        <Checkbox
          name="useToken"
          label="Read it with the server's GitHub token"
          hint="Its titles and check names become as public as this Mood."
        />
      )}
      <ErrorMessage text={failure} />
      <div class="buttons">
        <button type="submit" class="button primary" aria-disabled={busy}>
          {busy ? 'Reading it…' : 'Watch'}
        </button>
      </div>
    </form>
  );
}
