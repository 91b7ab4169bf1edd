import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { EventOf } from '../../protocol/events.ts';
import { useApp } from '../app/app-context.ts';
import { acceptsPosts } from '../app/mood-list.ts';
import { buildMoodUrl } from '../app/route.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatDateTime } from '../ui/format.ts';
import { useAction } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';
import { Attachments } from './attachments.tsx';
import type { OpenMood } from './conversation.ts';
import { Entry } from './entry.tsx';
import { MessageActions } from './message-actions.tsx';
import { MessageInput } from './message-input.tsx';
import type { MoodStore } from './mood-store.ts';
import { Quote } from './quote.tsx';
import { getOrigin } from './rows.ts';

interface Props {
  event: EventOf<'message'>;
  store: MoodStore;
}

interface DisplayProps {
  /** True while the message streams. Its partial text is in `store.blocks`, and it has no timestamp. */
  isStreaming: boolean;
  isContinuation: boolean;
  isTarget: boolean;
}

export function Message({ event, store, isStreaming, isContinuation, isTarget }: Props & DisplayProps) {
  const { userName } = useApp();
  const [isHovered, setIsHovered] = useState(false);
  const entryProps = {
    id: event.id,
    name: event.author,
    is: event.by,
    event: isStreaming ? undefined : event,
    height: event.height,
    origin: getOrigin(event),
    isContinuation,
    isTarget,
  };
  const text = isStreaming ? (store.blocks.value.find(({ block }) => block === event.id)?.text ?? '') : event.text;
  if (event.erased) {
    return (
      <Entry {...entryProps}>
        <p class="muted" data-anchor>
          Deleted.
        </p>
      </Entry>
    );
  }
  const contextLine = event.replyTo ? (
    <Quote id={event.replyTo} store={store} />
  ) : (
    event.summaryOf && <ThreadSummaryLink thread={event.summaryOf} />
  );
  const editorMood = store.editingId.value === event.id && store.mood.value;
  return (
    <Entry {...entryProps} contextLine={contextLine} onHoverChange={setIsHovered}>
      <div
        data-anchor
        aria-busy={isStreaming || undefined}
        class={event.mentions?.includes(userName.value ?? '') ? 'mentions-user' : undefined}
      >
        {editorMood ? (
          <MessageEditor event={event} store={store} mood={editorMood} />
        ) : (
          <Markdown text={text} mentions={event.mentions} isStreaming={isStreaming} />
        )}
        {event.editedAt && !editorMood && (
          <small class="edited" title={formatDateTime(event.editedAt)}>
            edited
          </small>
        )}
        <Attachments attachments={event.attachments} author={event.author} />
      </div>
      {event.reactions && <Reactions event={event} store={store} />}
      {!editorMood && !isStreaming && <MessageActions message={event} store={store} isHovered={isHovered} />}
    </Entry>
  );
}

function ThreadSummaryLink({ thread }: { thread: number }) {
  const mood = useApp().moods.byKey.value.get(thread);
  return (
    <a class="context-line" href={mood && buildMoodUrl(mood.slug)}>
      <Icon name="thread" />
      Summary of the thread <strong class="truncated">{mood?.title}</strong>
    </a>
  );
}

function Reactions({ event, store }: Props) {
  const { client, permissions, userName } = useApp();
  const { failure, run } = useAction();
  const canReact = permissions.value.canEditOwnData && !!store.mood.value && acceptsPosts(store.mood.value);
  return (
    <div class="reactions">
      {Object.entries(event.reactions ?? {}).map(([emoji, names]) => {
        const isOwnReaction = names.includes(userName.value ?? '');
        return (
          <button
            key={emoji}
            type="button"
            title={names.join(', ')}
            aria-label={`${emoji} ${names.length}: ${names.join(', ')}`}
            aria-pressed={isOwnReaction}
            disabled={!canReact}
            onClick={() => run(() => client.react(event.id, emoji, !isOwnReaction))}
          >
            <span>{emoji}</span> {names.length}
          </button>
        );
      })}
      <ErrorMessage text={failure} />
    </div>
  );
}

function MessageEditor({ event, store, mood }: Props & { mood: OpenMood }) {
  const { client, unsavedEdits } = useApp();
  const { busy, failure, run } = useAction();
  const editKey = `${event.id} ${event.editedAt}`;
  const [text, setText] = useState(unsavedEdits.get(editKey) ?? event.text);
  const inputRef = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    inputRef.current?.focus();
    inputRef.current?.setSelectionRange(text.length, text.length);
  }, []);

  function onTextChange(newText: string): void {
    unsavedEdits.set(editKey, newText);
    setText(newText);
  }

  function closeEditor(): void {
    unsavedEdits.delete(editKey);
    store.editingId.value = undefined;
  }

  const saveEdit = () =>
    run(async () => {
      const editedText = inputRef.current?.value.trim() ?? text;
      if (editedText !== event.text) await client.edit(event.id, editedText);
      closeEditor();
    });

  return (
    <div class="editor">
      <div class="composer">
        <MessageInput
          inputRef={inputRef}
          mood={mood}
          label="Edit your post"
          text={text}
          onTextChange={onTextChange}
          onSubmit={saveEdit}
          onEscape={closeEditor}
        />
      </div>
      <div class="buttons">
        <ErrorMessage text={failure} />
        <button type="button" class="button small" onClick={closeEditor}>
          Cancel
        </button>
        <button type="button" class="button small primary" disabled={busy} onClick={saveEdit}>
          Save
        </button>
      </div>
    </div>
  );
}
