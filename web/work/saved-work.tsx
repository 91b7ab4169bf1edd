import { useState } from 'preact/hooks';
import type { RestoredWork, SavedWorkEntry } from '../../protocol/work/work.ts';
import { useApp } from '../app/app-context.ts';
import type { OpenMood } from '../chat/conversation.ts';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatCount, formatDateTime, formatPaths, joinDetails } from '../ui/format.ts';
import { useAction, useAsyncData } from '../ui/hooks.ts';

const causeLabels = { hourly: 'hourly', close: 'at a close', move: 'at a move', repair: 'at a repair' };

export function SavedWork({ mood }: { mood: OpenMood }) {
  const { client } = useApp();
  const { data, failure } = useAsyncData(() => client.saved(mood.slug), [mood.slug, mood.thread?.closed]);
  return (
    <>
      <ErrorMessage text={failure} />
      {data?.saved.length === 0 && (
        <p class="muted">
          Nothing is kept now. Unpushed commits and unsaved edits are backed up each hour, and before a close or a move.
        </p>
      )}
      {data?.saved.map((saved) => (
        <SavedWorkCard key={saved.id} slug={mood.slug} saved={saved} />
      ))}
    </>
  );
}

function SavedWorkCard({ slug, saved }: { slug: string; saved: SavedWorkEntry }) {
  const { client } = useApp();
  const { busy, failure, run } = useAction();
  const [restoreResult, setRestoreResult] = useState<RestoredWork>();
  const name = `${saved.kind === 'trash' ? 'Trash' : 'Backup'} of ${saved.repo}`;
  const contentParts = [
    saved.commits > 0 && formatCount(saved.commits, 'commit'),
    saved.files.count > 0 && formatPaths(saved.files),
  ];
  return (
    <article class="card" aria-label={name}>
      <header>
        <h4 class="truncated">{name}</h4>
        <button
          type="button"
          class="button small"
          disabled={busy}
          onClick={() => run(async () => setRestoreResult(await client.restore(slug, saved.id)))}
        >
          Restore
        </button>
      </header>
      <p class="muted">{joinDetails([formatDateTime(saved.at), causeLabels[saved.cause], saved.thread])}</p>
      <p>{joinDetails(contentParts)}</p>
      <ErrorMessage text={failure} />
      {restoreResult && (
        <p role="status">
          Restored to <code>{restoreResult.path}</code>
          {restoreResult.skipped.count > 0 &&
            ` Left in the trash, as their names are taken: ${formatPaths(restoreResult.skipped)}.`}
        </p>
      )}
    </article>
  );
}
