import { useEffect, useState } from 'preact/hooks';
import type { Preview } from '../../protocol/api/previews.ts';
import { useApp } from '../app/app-context.ts';
import { acceptsPosts } from '../app/mood-list.ts';
import type { OpenMood } from '../chat/conversation.ts';
import { Checkbox, FormDialog, type FormValues, TextInput } from '../ui/dialog.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { ExternalLink } from '../ui/external-link.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { joinDetails } from '../ui/format.ts';
import { useAction, useAsyncData } from '../ui/hooks.ts';
import { IconButton } from '../ui/icon.tsx';
import type { WorkStore } from './work-store.ts';

export function Previews({
  mood,
  previews,
  repos,
}: {
  mood: OpenMood;
  previews: WorkStore['previews'];
  repos: string[];
}) {
  const { permissions } = useApp();
  const [isStartDialogOpen, setIsStartDialogOpen] = useState(false);
  const answer = previews.data.value;
  return (
    <>
      <div class="work-heading">
        <h3>Previews</h3>
        {permissions.value.canRunCode && acceptsPosts(mood) && (
          <IconButton icon="plus" label="Start a preview" onClick={() => setIsStartDialogOpen(true)} />
        )}
      </div>
      <ErrorMessage text={previews.failure.value} />
      {answer?.previews.length === 0 && <p class="muted">None is running.</p>}
      {answer?.previews.map((preview) => (
        <PreviewCard key={preview.slot} slug={mood.slug} preview={preview} onStopped={previews.refresh} />
      ))}
      {answer && (
        <Disclosure class="ports" summary={`Ports ${answer.ports[0]?.port} to ${answer.ports.at(-1)?.port}`}>
          {() => (
            <ul>
              <li class="muted">Whatever listens on one of these is served at its address.</li>
              {answer.ports.map(({ port, url }) => (
                <li key={port}>
                  <code>{port}</code> <ExternalLink url={url}>{url}</ExternalLink>
                </li>
              ))}
            </ul>
          )}
        </Disclosure>
      )}
      {isStartDialogOpen && (
        <StartPreviewDialog slug={mood.slug} repos={repos} onClose={() => setIsStartDialogOpen(false)} />
      )}
    </>
  );
}

function StartPreviewDialog({ slug, repos, onClose }: { slug: string; repos: string[]; onClose(): void }) {
  const { client } = useApp();
  const startPreview = ({ getText, isChecked }: FormValues) =>
    client.startPreview(slug, {
      command: getText('command'),
      repo: getText('repo') || undefined,
      public: isChecked('public'),
    });
  return (
    <FormDialog
      title="Start a preview"
      submitLabel="Start"
      pendingContent="Starting"
      action={startPreview}
      onClose={onClose}
    >
      <p>Runs a server and gives it an address. It may use $PORT, or listen wherever it likes.</p>
      <TextInput name="command" label="Command" placeholder="npm run dev" isVerbatim />
      {repos.length > 1 && (
        <label class="labelled">
          Repo
          <select name="repo">
            {repos.map((repo) => (
              <option key={repo}>{repo}</option>
            ))}
          </select>
        </label>
      )}
      <Checkbox name="public" label="Public" hint="Anyone can open it, without signing in." />
    </FormDialog>
  );
}

export const PreviewStateTag = ({ state }: Pick<Preview, 'state'>) => (
  <span class={`tag ${{ starting: '', ready: 'success', exited: 'failed' }[state]}`}>{state}</span>
);

function PreviewCard({ slug, preview, onStopped }: { slug: string; preview: Preview; onStopped(): void }) {
  const { client, permissions } = useApp();
  const { busy, failure, run } = useAction();
  const { slot, command, state, url } = preview;
  const hasExited = state === 'exited';
  const detailParts = [`Started by ${preview.startedBy}`, preview.repo, preview.mood !== slug && `in ${preview.mood}`];
  return (
    <article class="card" aria-label={command}>
      <header>
        <h4 class="truncated command" title={command}>
          {command}
        </h4>
        {preview.public && <span class="tag">public</span>}
        <PreviewStateTag state={state} />
        {permissions.value.canRunCode && (
          <button
            type="button"
            class="button small"
            disabled={busy}
            onClick={() => run(() => client.stopPreview(slug, slot).then(onStopped))}
          >
            {hasExited ? 'Remove' : 'Stop'}
          </button>
        )}
      </header>
      <p>
        <ExternalLink url={url}>{url}</ExternalLink>
      </p>
      <p class="muted">{joinDetails(detailParts)}</p>
      <ErrorMessage text={failure} />
      <Disclosure key={`${hasExited}`} class="file" summary="Log" defaultOpen={hasExited}>
        {() => <PreviewLog slug={slug} preview={preview} />}
      </Disclosure>
    </article>
  );
}

const logPollIntervalMs = 2000;

/** New output emits no signal, so the log is polled every `logPollIntervalMs` while the tab is visible. */
function PreviewLog({ slug, preview: { slot, state } }: { slug: string; preview: Preview }) {
  const { client, isTabVisible } = useApp();
  const [pollCount, setPollCount] = useState(0);
  const result = useAsyncData(() => client.previewLog(slug, slot), [slot, state, pollCount]);
  useEffect(() => {
    if (!isTabVisible.value || state === 'exited') return undefined;
    const timer = setTimeout(setPollCount, logPollIntervalMs, pollCount + 1);
    return () => clearTimeout(timer);
  }, [result, isTabVisible.value]);
  if (!result.data) return <ErrorMessage text={result.failure} />;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take focus to scroll by keyboard.
    <pre class="log" tabIndex={0}>
      <span>{result.data.log || 'It has printed nothing.'}</span>
    </pre>
  );
}
