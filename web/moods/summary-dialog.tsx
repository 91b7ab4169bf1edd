import { useEffect, useRef } from 'preact/hooks';
import { useApp } from '../app/app-context.ts';
import { acceptsPosts } from '../app/mood-list.ts';
import type { OpenMood } from '../chat/conversation.ts';
import type { MoodStore } from '../chat/mood-store.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { ReadingDialog } from '../ui/dialog.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatCount, formatDateTime } from '../ui/format.ts';
import { useAction, useAsyncData } from '../ui/hooks.ts';

/** The server caps the count of unsummarized messages at this value. */
const maxReportedCount = 1000;

function formatUnsummarizedCount(messageCount: number, hasSummary: boolean): string {
  const messages = `${formatCount(messageCount, 'message')}${messageCount >= maxReportedCount ? ' or more' : ''}`;
  if (!hasSummary) return messageCount > 0 ? `${messages} to sum up.` : 'Nothing has been said.';
  return messageCount > 0 ? `${messages} since.` : 'It is up to date.';
}

export function SummaryDialog({ store, mood, onClose }: { store: MoodStore; mood: OpenMood; onClose(): void }) {
  const { client, permissions, router } = useApp();
  const { data, failure } = useAsyncData(() => client.catchUp(mood.slug), [store.versions.summary.value]);
  const request = useAction();
  const route = router.route.value;
  const initialRoute = useRef(route);
  // Close when the route changes, so that the target of a clicked citation is visible.
  useEffect(() => void (route !== initialRoute.current && onClose()), [route]);
  const hold = mood.holds.find(({ unasked }) => unasked);
  const summary = data?.summary;
  return (
    <ReadingDialog title="Catch me up" onClose={onClose}>
      {summary && (
        <>
          <p class="hint">
            Summed up by {summary.author}'s cheap model, {formatDateTime(summary.at)}
          </p>
          <Markdown text={summary.text} citedMoodSlug={mood.slug} />
        </>
      )}
      {data && (
        <div class="callout">
          <div role="status">
            {!summary && 'There is no summary yet. '}
            {formatUnsummarizedCount(data.since, !!summary)}
            {data.pending && <p class="hint">A new one {hold ? `waits: ${hold.text}` : 'has been asked for'}.</p>}
          </div>
          {permissions.value.canManageMoods && acceptsPosts(mood) && data.since > 0 && (
            <button
              type="button"
              class="button primary"
              aria-disabled={data.pending || request.busy}
              onClick={() => request.run(() => client.askForSummary(mood.slug))}
            >
              {summary ? 'Bring it up to date' : 'Write one'}
            </button>
          )}
        </div>
      )}
      <ErrorMessage text={failure ?? request.failure} />
    </ReadingDialog>
  );
}
