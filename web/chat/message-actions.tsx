import { useState } from 'preact/hooks';
import type { EventOf } from '../../protocol/events.ts';
import { useApp } from '../app/app-context.ts';
import { acceptsPosts } from '../app/mood-list.ts';
import { isOwnPost } from '../app/permissions.ts';
import { buildPermalink } from '../app/route.ts';
import { Dialog, FormDialog, Menu, type MenuItem } from '../ui/dialog.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatDateTimeAndHeight, formatExcerpt } from '../ui/format.ts';
import { useAction, useAsyncData } from '../ui/hooks.ts';
import { IconButton } from '../ui/icon.tsx';
import type { MoodStore } from './mood-store.ts';

type Message = EventOf<'message'>;

interface Props {
  message: Message;
  store: MoodStore;
}

/** Renders the button that opens all actions of `message`. The shortcut buttons are mounted only while `isHovered`. */
export function MessageActions({ message, store, isHovered }: Props & { isHovered: boolean }) {
  const [anchor, setAnchor] = useState<HTMLElement>();
  return (
    <>
      <div class={anchor ? 'actions open' : 'actions'}>
        {isHovered && <ShortcutButtons message={message} store={store} />}
        <IconButton icon="more" label="Actions" onClick={setAnchor} />
      </div>
      {anchor && <ActionMenu message={message} store={store} anchor={anchor} onClose={() => setAnchor(undefined)} />}
    </>
  );
}

function useMenuItems({ message, store }: Props): Record<'responseItems' | 'otherItems', (MenuItem | false)[]> {
  const { me, permissions, getDraft } = useApp();
  const mood = store.mood.value;
  const isMoodOpen = !!mood && acceptsPosts(mood);
  const isLocked = !!me.value?.az5;
  const isOwnMessage = permissions.value.canEditOwnData && isOwnPost(me.value, message);
  const { createDialogOpener } = store;
  const createCopyHandler = (text: string) => () => navigator.clipboard.writeText(text);
  function startEditing(): void {
    store.editingId.value = message.id;
  }
  return {
    responseItems:
      isMoodOpen && permissions.value.canPost
        ? [
            permissions.value.canEditOwnData && {
              icon: 'smile',
              label: 'React',
              onSelect: createDialogOpener({ kind: 'react', message }),
            },
            !isLocked &&
              (message.by === 'person' || permissions.value.canWakeAgents) && {
                icon: 'reply',
                label: 'Reply',
                onSelect: () => getDraft(mood.key).updateContent({ replyTo: message.id }),
              },
            permissions.value.canCreateMoods && {
              icon: 'thread',
              label: 'Open a thread from here',
              onSelect: createDialogOpener({ kind: 'thread', sourceMessage: message }),
            },
          ]
        : [],
    otherItems: [
      {
        icon: 'link',
        label: 'Copy link',
        onSelect: createCopyHandler(location.origin + buildPermalink({ ...message, mood: mood?.slug ?? message.mood })),
      },
      { icon: 'copy', label: 'Copy text', onSelect: createCopyHandler(message.text) },
      isOwnMessage && isMoodOpen && !isLocked && { icon: 'edit', label: 'Edit', onSelect: startEditing },
      (isOwnMessage || permissions.value.canModerate) && {
        icon: 'trash',
        label: 'Delete',
        isDestructive: true,
        onSelect: createDialogOpener({ kind: 'delete', message }),
      },
    ],
  };
}

const ShortcutButtons = (props: Props) =>
  useMenuItems(props)
    .responseItems.filter((item) => !!item)
    .map(({ icon, label, onSelect }) => <IconButton key={label} icon={icon} label={label} onClick={onSelect} />);

function ActionMenu({ anchor, onClose, ...props }: Props & { anchor: HTMLElement; onClose(): void }) {
  const { responseItems, otherItems } = useMenuItems(props);
  const { at, height } = props.message;
  return (
    <Menu
      title="Actions"
      footnote={formatDateTimeAndHeight(at, height)}
      anchor={anchor}
      onClose={onClose}
      items={[...responseItems, ...otherItems]}
    />
  );
}

export function DeleteDialog({ message, onClose }: { message: Message; onClose(): void }) {
  const { client } = useApp();
  return (
    <FormDialog
      title="Delete this post?"
      submitLabel="Delete"
      isDestructive
      action={() => client.erase(message.id)}
      onClose={onClose}
    >
      <p>It is erased from the record and from search, for good. Whoever has already read it may have a copy.</p>
      <Excerpt message={message} />
    </FormDialog>
  );
}

export const Excerpt = ({ message }: { message: Message }) => (
  <blockquote class="excerpt">
    <strong>{message.author}</strong> {formatExcerpt(message.text)}
  </blockquote>
);

const defaultEmoji = [...new Intl.Segmenter().segment('👍❤️😄🎉👀✅🙏🚀🤔😮😢🔥💯👏👎🐛')].map(({ segment }) => ({
  emoji: segment,
  name: undefined,
}));

export function ReactionDialog({ message, onClose }: { message: Message; onClose(): void }) {
  const { client, userName } = useApp();
  const { failure, run } = useAction();
  const [query, setQuery] = useState('');
  const search = useAsyncData(
    async () => (query ? (await import('./emoji.ts')).findEmoji(query, 40) : defaultEmoji),
    [query],
  );
  const matches = search.data ?? defaultEmoji;

  const toggleReaction = (emoji: string) =>
    run(async () => {
      await client.react(message.id, emoji, !message.reactions?.[emoji]?.includes(userName.value ?? ''));
      onClose();
    });

  return (
    <Dialog title="React" variant="picker" onClose={onClose}>
      <input
        aria-label="Find an emoji"
        placeholder="Find an emoji"
        autocomplete="off"
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
        onKeyDown={(event) =>
          event.key === 'Enter' && !event.isComposing && matches[0] && toggleReaction(matches[0].emoji)
        }
      />
      <div class="emoji">
        {matches.map(({ emoji, name }) => (
          <button key={emoji} type="button" title={name} onClick={() => toggleReaction(emoji)}>
            {emoji}
          </button>
        ))}
        {matches.length === 0 && <p class="muted">No emoji has that name.</p>}
      </div>
      <ErrorMessage text={failure ?? search.failure} />
    </Dialog>
  );
}
