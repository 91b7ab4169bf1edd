// The dialogs that open, rename, move and close threads, and clone a repo into a Mood.
import { useEffect, useState } from 'preact/hooks';
import { getErrorCode, getErrorMessage } from '../../protocol/errors.ts';
import type { EventOf } from '../../protocol/events.ts';
import { useApp } from '../app/app-context.ts';
import { subscribeToEvents } from '../app/live-store.ts';
import { acceptsPosts, getAncestry } from '../app/mood-list.ts';
import { buildMoodUrl } from '../app/route.ts';
import type { OpenMood } from '../chat/conversation.ts';
import { DeleteDialog, Excerpt, ReactionDialog } from '../chat/message-actions.tsx';
import type { MoodStore } from '../chat/mood-store.ts';
import { Az5Dialog } from '../settings/az5.tsx';
import { Checkbox, FormDialog, type FormValues, TextInput } from '../ui/dialog.tsx';
import { formatSingleLine } from '../ui/format.ts';
import { createLazyComponent } from '../ui/lazy.tsx';

const SummaryDialog = createLazyComponent(async () => (await import('./summary-dialog.tsx')).SummaryDialog);
const WatchlistDialog = createLazyComponent(async () => (await import('./watchlist.tsx')).WatchlistDialog);

interface Props {
  mood: OpenMood;
  onClose(): void;
}

export function MoodDialog({ store, mood }: { store: MoodStore; mood: OpenMood }) {
  const request = store.dialog.value;
  function onClose(): void {
    store.dialog.value = undefined;
  }
  const props = { mood, onClose };
  switch (request?.kind) {
    case undefined:
      return null;
    case 'thread':
      return <ThreadDialog {...props} title={request.title} sourceMessage={request.sourceMessage} />;
    case 'rename':
      return <RenameDialog {...props} title={request.title} />;
    case 'move':
      return <MoveDialog {...props} />;
    case 'close':
      return <CloseDialog {...props} />;
    case 'clone':
      return <CloneDialog {...props} url={request.url} after={store.state.peek()?.latestSeq ?? 0} />;
    case 'catch-up':
      return <SummaryDialog {...props} store={store} />;
    case 'watchlist':
      return <WatchlistDialog {...props} store={store} />;
    case 'az5':
      return <Az5Dialog onClose={onClose} />;
    case 'delete':
      return <DeleteDialog message={request.message} onClose={onClose} />;
    case 'react':
      return <ReactionDialog message={request.message} onClose={onClose} />;
  }
}

function ThreadDialog({
  mood,
  title,
  sourceMessage,
  onClose,
}: Props & { title?: string; sourceMessage?: EventOf<'message'> }) {
  const { client, router } = useApp();
  async function openThread(form: FormValues): Promise<void> {
    const thread = await client.openThread(mood.slug, {
      title: form.getText('title'),
      from: sourceMessage?.id,
      fresh: form.isChecked('fresh'),
    });
    router.navigate(buildMoodUrl(thread.slug));
  }
  const suggestedTitle =
    sourceMessage && formatSingleLine(sourceMessage.text.replace(/^@\S+/, ''), 200).split(' ').slice(0, 6).join(' ');
  return (
    <FormDialog title="New thread" submitLabel="Open" action={openThread} onClose={onClose}>
      <p>
        A side conversation with a branch of its own. Agents start from what they knew{' '}
        {sourceMessage ? 'at this message' : 'here'}.
      </p>
      {sourceMessage && <Excerpt message={sourceMessage} />}
      <TextInput name="title" label="Title" defaultValue={title ?? suggestedTitle} />
      <Checkbox name="fresh" label="Start fresh" hint="Agents know nothing of this conversation." />
    </FormDialog>
  );
}

function RenameDialog({ mood, title, onClose }: Props & { title?: string }) {
  const { client } = useApp();
  return (
    <FormDialog
      title={mood.thread ? 'Rename this thread' : 'Rename this Mood'}
      submitLabel="Rename"
      action={(form) => client.rename(mood.slug, form.getText('title'))}
      onClose={onClose}
    >
      <p>Its address follows the title. Old links keep working, and no file moves.</p>
      <TextInput name="title" label="Title" defaultValue={title ?? mood.title} />
    </FormDialog>
  );
}

const formatPendingText = ({ turns: [turn] }: OpenMood, defaultText: string): string =>
  turn ? `Waiting for ${turn.agent}'s turn to end. This goes on if you leave.` : defaultText;

function MoveDialog({ mood, onClose }: Props) {
  const { client, moods } = useApp();
  const destinations = moods.all.value
    .filter((candidate) => acceptsPosts(candidate) && candidate.key !== mood.thread?.parent)
    .map(({ key, slug }) => ({ slug, ancestry: getAncestry(moods.byKey.value, key) }))
    .filter(({ ancestry }) => !ancestry.some(({ key }) => key === mood.key))
    .map(({ slug, ancestry }) => ({ slug, name: ancestry.map(({ title }) => title).join(' › ') }))
    .sort((a, b) => a.name.localeCompare(b.name));
  const moveThread = ({ getText, isChecked }: FormValues) =>
    client.moveThread(mood.slug, {
      to: getText('to'),
      incorporateLeaving: isChecked('leaving'),
      incorporateJoining: isChecked('joining'),
      compact: isChecked('compact'),
      announce: isChecked('announce'),
    });
  return (
    <FormDialog
      title="Move this thread"
      submitLabel="Move"
      pendingContent={formatPendingText(mood, 'Moving. This goes on if you leave.')}
      action={moveThread}
      onClose={onClose}
    >
      <p>Its branch, files, sessions and threads come along. Unsaved edits are committed as wip.</p>
      <label class="labelled">
        Move to
        <select name="to" required>
          <option value="">
            {destinations.length > 0 ? 'Choose a Mood or a thread' : 'There is nowhere else yet'}
          </option>
          {destinations.map(({ slug, name }) => (
            <option key={slug} value={slug}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <Checkbox name="leaving" label="Post a summary in the Mood it leaves" />
      <Checkbox name="joining" label="Post a summary in the Mood it joins" />
      <Checkbox name="compact" label="Compact each agent's session" />
      <Checkbox name="announce" label="Tell the thread where it now lives" defaultChecked />
    </FormDialog>
  );
}

function CloseDialog({ mood, onClose }: Props) {
  const { client } = useApp();
  return (
    <FormDialog
      title="Close this thread?"
      submitLabel="Close thread"
      pendingContent={formatPendingText(mood, 'Checking that its work is safe.')}
      action={() => client.closeThread(mood.slug)}
      onClose={onClose}
    >
      <p>
        No work is lost. A worktree goes only if its commits are on a remote and it has no unsaved edits, and its
        ignored files are kept for 30 days. You can reopen the thread at any time.
      </p>
    </FormDialog>
  );
}

function CloneDialog({ mood, url, after, onClose }: Props & { url?: string; after: number }) {
  const { client, moods } = useApp();
  const [progress, setProgress] = useState<{ phase: string; percent: number }>();
  const [warning, setWarning] = useState<{ url: string; text: string }>();
  const root = getAncestry(moods.byKey.value, mood.key)[0] ?? mood;
  useEffect(
    () =>
      subscribeToEvents(client, {
        mood: root.slug,
        after,
        kinds: ['repos_changed'],
        signals: ['clone_progress'],
        onFrame() {},
        onSignal: (signal) => signal.kind === 'clone_progress' && setProgress(signal),
      }),
    [root.key],
  );

  async function cloneRepo({ getText }: FormValues): Promise<unknown> {
    const url = getText('url');
    setProgress(undefined);
    try {
      // A confirmation applies only to the `url` that caused the warning.
      return await client.addRepo(mood.slug, {
        url,
        name: getText('name').trim() || undefined,
        confirm: warning?.url === url,
      });
    } catch (error) {
      if (getErrorCode(error) !== 'needs_confirmation') throw error;
      setWarning({ url, text: getErrorMessage(error) });
      return 'keep-open';
    }
  }

  const pendingContent = (
    <>
      {progress?.phase ?? 'Connecting'} <progress aria-label="Progress" max={100} value={progress?.percent ?? 0} />
    </>
  );
  return (
    <FormDialog
      title="Clone a repo"
      submitLabel={warning ? 'Clone anyway' : 'Clone'}
      isDestructive={!!warning}
      pendingContent={pendingContent}
      action={cloneRepo}
      onClose={onClose}
    >
      <p>Into the directory of {root.title}, where its threads can branch from it.</p>
      <TextInput
        name="url"
        label="Address"
        defaultValue={url}
        placeholder="https://github.com/team/app.git"
        isVerbatim
      />
      <TextInput name="name" label="Directory" placeholder="The last part of the address" optional isVerbatim />
      {warning && (
        <p class="warning" role="alert">
          {warning.text}
        </p>
      )}
    </FormDialog>
  );
}
