// The social agent's memory. It is derived from untrusted posts, so users can inspect and correct it.
import { useSignal } from '@preact/signals';
import { useState } from 'preact/hooks';
import type { Block } from '../../protocol/social/memory-api.ts';
import { useApp } from '../app/app-context.ts';
import { createResource } from '../app/resource.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { useAsyncData } from '../ui/hooks.ts';
import { IconButton } from '../ui/icon.tsx';
import { ItemHeading, LabelledValue, PagedList, Section, useSocialResource, VerbatimText } from './social-list.tsx';
import type { SocialStore } from './social-store.ts';

type Props = { store: SocialStore };

export function SocialMemory({ store }: Props) {
  const { data, failure } = useSocialResource(store, () => createResource(store.api.getMemory));
  const query = useSignal('');
  if (!data.value) return <ErrorMessage text={failure.value} />;
  const { blocks, slots } = data.value;
  return (
    <>
      <ErrorMessage text={failure.value} />
      <Section title="Core blocks">
        <ul class="listing">
          {blocks.map((block) => (
            <BlockRow key={block.label} store={store} block={block} />
          ))}
        </ul>
      </Section>
      <Section title="Context slots">
        {slots.length === 0 ? (
          <p class="empty-list">It keeps no working notes.</p>
        ) : (
          <ul class="listing">
            {slots.map(({ name, ...slot }) => (
              <MemoryNote key={name} title={name} {...slot} onRemove={() => store.api.removeSlot(name)} />
            ))}
          </ul>
        )}
      </Section>
      <Section title="Archive">
        <input
          type="search"
          aria-label="Search the archive"
          placeholder="Search"
          maxLength={200}
          onInput={(event) => {
            query.value = event.currentTarget.value;
          }}
        />
        <PagedList
          store={store}
          load={(page) => store.api.searchPassages({ ...page, q: query.peek() })}
          dependencies={[query.value]}
          emptyText={query.value ? 'No note has these words.' : 'It has archived nothing yet.'}
        >
          {({ id, tags, ...passage }) => (
            <MemoryNote
              key={id}
              title={tags.join(', ') || 'note'}
              {...passage}
              onRemove={() => store.api.removePassage(id)}
            />
          )}
        </PagedList>
      </Section>
    </>
  );
}

function MemoryNote({
  title,
  content,
  at,
  onRemove,
}: {
  title: string;
  content: string;
  at: number;
  onRemove(): Promise<unknown>;
}) {
  const { permissions } = useApp();
  const [isConfirming, setIsConfirming] = useState(false);
  return (
    <li class="social-note">
      <div>
        <ItemHeading title={title} at={at} />
        <VerbatimText text={content} />
      </div>
      {permissions.value.canConfigureAgents && (
        <IconButton icon="trash" label={`Delete ${title}`} onClick={() => setIsConfirming(true)} />
      )}
      {isConfirming && (
        <FormDialog
          title="Delete this from its memory?"
          submitLabel="Delete"
          isDestructive
          action={onRemove}
          onClose={() => setIsConfirming(false)}
        >
          <VerbatimText text={content} />
        </FormDialog>
      )}
    </li>
  );
}

function BlockRow({ store, block }: Props & { block: Block }) {
  const { permissions } = useApp();
  const { label, purpose, content, version } = block;
  /** The dialog's initial `content`, and the `version` that saving replaces. */
  const [pendingEdit, setPendingEdit] = useState<{ content: string; version: number }>();
  const edit = permissions.value.canConfigureAgents
    ? (content: string) => setPendingEdit({ content, version })
    : undefined;
  return (
    <li class="social-note">
      <div>
        <strong>{label}</strong> {!content && <span class="tag">empty</span>}
        <p class="hint">{purpose}</p>
        {content && <VerbatimText text={content} />}
        {version > 0 && (
          <Disclosure class="versions" summary={`History of ${label}`}>
            {() => <BlockHistory store={store} block={block} onEdit={edit} />}
          </Disclosure>
        )}
      </div>
      {edit && <IconButton icon="edit" label={`Edit ${label}`} onClick={() => edit(content)} />}
      {pendingEdit && (
        <FormDialog
          title={`Edit ${label}`}
          submitLabel="Save"
          action={(form) => store.api.writeBlock(label, form.getText('content'), pendingEdit.version)}
          onClose={() => setPendingEdit(undefined)}
        >
          <label class="labelled">
            {purpose}
            <textarea name="content" dir="auto" defaultValue={pendingEdit.content} />
          </label>
        </FormDialog>
      )}
    </li>
  );
}

function BlockHistory({ store, block, onEdit }: Props & { block: Block; onEdit?(content: string): void }) {
  const { data, failure } = useAsyncData(() => store.api.listBlockVersions(block.label), [block.version]);
  if (!data) return <ErrorMessage text={failure} />;
  return (
    <ol>
      {data.map(({ version, at, by, content }) => (
        <li key={version}>
          <ItemHeading title={`Version ${version}`} at={at} />
          <LabelledValue label="By" text={by} />
          {version < block.version && content && <VerbatimText text={content} />}
          {version < block.version && onEdit && (
            <button type="button" class="button small" onClick={() => onEdit(content)}>
              Restore version {version}
            </button>
          )}
        </li>
      ))}
    </ol>
  );
}
