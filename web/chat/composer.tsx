import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { limits } from '../../protocol/limits.ts';
import { useApp } from '../app/app-context.ts';
import type { AppStore } from '../app/app-store.ts';
import { type DraftStore, emptyDraft } from '../app/draft-store.ts';
import { isOwnPost } from '../app/permissions.ts';
import { buildSearchUrl } from '../app/route.ts';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatCount } from '../ui/format.ts';
import { useAction } from '../ui/hooks.ts';
import { Icon, IconButton } from '../ui/icon.tsx';
import { AttachmentView } from './attachments.tsx';
import { type AvailableCommand, listCommands, parseCommand } from './completion.ts';
import type { OpenMood } from './conversation.ts';
import { isTouchDevice, MessageInput } from './message-input.tsx';
import type { MoodStore } from './mood-store.ts';
import { Quote } from './quote.tsx';

const typingThrottleMs = 3000;

async function executeCommand(
  app: AppStore,
  { dialog }: MoodStore,
  { slug }: OpenMood,
  name: AvailableCommand['name'],
  argument: string,
) {
  switch (name) {
    case 'thread':
    case 'rename':
      dialog.value = { kind: name, title: argument || undefined };
      break;
    case 'clone':
      dialog.value = { kind: name, url: argument };
      break;
    case 'move':
    case 'close':
      dialog.value = { kind: name };
      break;
    case 'work':
      app.isWorkPanelOpen.value = true;
      break;
    case 'search':
      app.router.navigate(buildSearchUrl({ q: argument, mood: slug }));
      break;
    case 'stop':
      if ((await app.client.stop(slug)).stopped.length === 0) throw new Error('No agent is at work here.');
      break;
    default:
      name satisfies never;
  }
}

const getExcessLength = (text: string): number => [...text.trim()].length - limits.postCharacters;

export function Composer({ store, mood, author }: { store: MoodStore; mood: OpenMood; author: string }) {
  const app = useApp();
  const { failure, run } = useAction();
  const draft = app.getDraft(mood.key);
  const { text, replyTo } = draft.content.value;
  const inputRef = useRef<HTMLTextAreaElement>(null);
  const fileInputRef = useRef<HTMLInputElement>(null);
  const lastTypingSignalAt = useRef(0);
  const excessLength = getExcessLength(text);
  const agent = mood.participants.find(({ is }) => is === 'agent')?.name;
  const placeholder = agent && app.permissions.value.canWakeAgents ? `Write, or ask @${agent}` : 'Write a message';
  const editingId = store.editingId.value;

  function canSend(): boolean {
    const { text, attachments } = draft.content.value;
    return (
      (!!text.trim() || attachments.length > 0) && getExcessLength(text) <= 0 && draft.pendingUploads.value.length === 0
    );
  }

  useLayoutEffect(() => {
    if (!isTouchDevice() && !editingId) inputRef.current?.focus();
  }, [editingId]);
  useEffect(() => {
    if (replyTo) inputRef.current?.focus();
  }, [replyTo]);

  function sendDraft(): void {
    if (!canSend()) return;
    const content = { ...draft.content.value, text: draft.content.value.text.trim() };
    const command = parseCommand(content.text, listCommands(app.permissions.value, !!mood.thread));
    draft.updateContent(command ? { text: '' } : emptyDraft);
    draft.failure.value = undefined;
    lastTypingSignalAt.current = 0;
    inputRef.current?.focus();
    void run(async () => {
      if (command) return executeCommand(app, store, mood, command.name, command.argument);
      const after = store.state.peek()?.latestSeq ?? 0;
      app.outbox.sendPost({ ...content, author, mood: { key: mood.key, slug: mood.slug }, after });
    });
  }

  function onTextChange(newText: string): void {
    draft.updateContent({ text: newText });
    if (!newText || newText.startsWith('/') || Date.now() - lastTypingSignalAt.current < typingThrottleMs) return;
    lastTypingSignalAt.current = Date.now();
    // The typing signal is best effort, so ignore a failure.
    app.client.typing(mood.slug).catch(() => {});
  }

  function editLastOwnPost(): void {
    const lastOwnPost = store.events.value.findLast((event) => isOwnPost(app.me.value, event) && !event.erased);
    if (app.permissions.value.canEditOwnData) store.editingId.value = lastOwnPost?.id;
  }

  function onPaste(event: ClipboardEvent): void {
    // Spreadsheets copy cells as both rich text and an image. Paste the text in that case.
    if (!event.clipboardData?.files.length || event.clipboardData.types.includes('text/rtf')) return;
    event.preventDefault();
    draft.attachFiles(event.clipboardData.files);
  }

  const cancelReply = () => draft.updateContent({ replyTo: undefined });
  return (
    <>
      {excessLength > 0 && (
        <ErrorMessage text={`This is ${formatCount(excessLength, 'character')} too long for one post. Split it up.`} />
      )}
      <ErrorMessage text={draft.failure.value ?? failure} />
      <div class="composer" onPaste={onPaste}>
        {replyTo && (
          <div class="replying">
            <Quote key={replyTo} id={replyTo} store={store} />
            <IconButton icon="close" label="Cancel the reply" onClick={cancelReply} />
          </div>
        )}
        <AttachmentList draft={draft} />
        <IconButton icon="plus" label="Attach an image or audio" onClick={() => fileInputRef.current?.click()} />
        <input
          ref={fileInputRef}
          type="file"
          accept="image/*,audio/*"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            draft.attachFiles(currentTarget.files ?? []);
            currentTarget.value = '';
          }}
        />
        <MessageInput
          inputRef={inputRef}
          mood={mood}
          label="Message"
          placeholder={app.me.value?.az5 ? 'Locked while AZ5 is on' : placeholder}
          text={text}
          onTextChange={onTextChange}
          onSubmit={sendDraft}
          onEscape={cancelReply}
          onArrowUp={editLastOwnPost}
        />
        <button type="button" class="send" aria-label="Send" disabled={!canSend()} onClick={sendDraft}>
          <Icon name="send" />
        </button>
      </div>
    </>
  );
}

function AttachmentList({ draft }: { draft: DraftStore }) {
  const { attachments } = draft.content.value;
  if (attachments.length + draft.pendingUploads.value.length === 0) return null;
  return (
    <ul class="attachment-list" aria-label="Attachments">
      {attachments.map((attachment) => (
        <li key={attachment.hash}>
          <AttachmentView attachment={attachment} author="you" />
          <IconButton
            icon="close"
            label="Remove this attachment"
            onClick={() => draft.updateContent({ attachments: attachments.filter((other) => other !== attachment) })}
          />
        </li>
      ))}
      {draft.pendingUploads.value.map((file) => (
        <li key={file} class="uploading">
          <span class="pulse" /> <span class="truncated">Uploading {file.name}</span>
        </li>
      ))}
    </ul>
  );
}
