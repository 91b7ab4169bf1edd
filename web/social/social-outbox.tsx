// The social agent's decisions, drafts and postmortems.
import { useId, useState } from 'preact/hooks';
import type { Draft, DraftState } from '../../protocol/social/api.ts';
import { SegmentedControl } from '../ui/tabs.tsx';
import { ApprovalButtons } from './approval-buttons.tsx';
import { platformNames } from './social-labels.ts';
import { ItemHeading, LabelledValue, PagedList, Section, VerbatimText } from './social-list.tsx';
import type { SocialStore } from './social-store.ts';

type Props = { store: SocialStore };

const pendingStates: DraftState[] = ['drafted', 'queued', 'passed', 'awaiting', 'approved'];

function DraftRow({ store, draft }: Props & { draft: Draft }) {
  const { id, platform, type, state, target, context, texts, intent, reasons, settledBy, uris, createdAt } = draft;
  const contentId = useId();
  return (
    <li class="social-row">
      <div id={contentId} tabIndex={-1}>
        <ItemHeading title={`${platformNames[platform]} ${type}`} state={state} at={createdAt} />
        {texts.map((text, index) => (
          <VerbatimText key={index} text={text} />
        ))}
        <LabelledValue label="Target" text={target} />
        <LabelledValue label="Context" text={context} />
        <LabelledValue label="Intent" text={intent} />
        <LabelledValue label="Why" text={reasons.join(' ')} />
        <LabelledValue label="Decided by" text={settledBy} />
        <LabelledValue label="Made" text={uris[0]} />
      </div>
      {pendingStates.includes(state) && (
        <ApprovalButtons agent={store.agent} draftId={id} contentId={contentId} isApprovable={state === 'awaiting'} />
      )}
    </li>
  );
}

/** Lists drafts. One that awaits approval may be beyond the first page, so that state has its own filter. */
export function SocialOutbox({ store, awaitingCount }: Props & { awaitingCount: number }) {
  const [state, setState] = useState<DraftState>();
  return (
    <Section title="Outbox">
      <SegmentedControl<DraftState | undefined>
        label="Show"
        options={[
          [undefined, 'All'],
          ['awaiting', `To approve (${awaitingCount})`],
        ]}
        selected={state}
        onSelect={setState}
      />
      <PagedList
        key={state}
        store={store}
        load={(page) => store.api.listDrafts({ ...page, state })}
        emptyText={state ? 'Nothing waits for approval.' : 'It has drafted nothing yet.'}
      >
        {(draft) => <DraftRow key={draft.id} store={store} draft={draft} />}
      </PagedList>
    </Section>
  );
}

export const Postmortems = ({ store }: Props) => (
  <Section title="Postmortems">
    <PagedList
      store={store}
      load={store.api.listPostmortems}
      pageSize={5}
      emptyText="One is written after each commit or failure."
    >
      {({ id, at, platform, action, outcome, text, target, reason, uris }) => (
        <li key={id} class="social-row">
          <div>
            <ItemHeading title={`${platformNames[platform]} ${action}`} state={outcome} at={at} />
            {text && <VerbatimText text={text} />}
            <LabelledValue label="Target" text={target} />
            <LabelledValue label="Why" text={reason} />
            <LabelledValue label="Made" text={uris[0]} />
          </div>
        </li>
      )}
    </PagedList>
  </Section>
);

export const Decisions = ({ store }: Props) => (
  <Section title="Decisions">
    <PagedList
      store={store}
      load={store.api.listDecisions}
      pageSize={30}
      emptyText="What it does and leaves undone is listed here, with the reason."
    >
      {({ at, action, verdict, target, reason }, index) => (
        <li key={index} class="social-row">
          <div>
            <ItemHeading title={action} state={verdict} at={at} />
            <LabelledValue label="Target" text={target} />
            <LabelledValue label="Why" text={reason} />
          </div>
        </li>
      )}
    </PagedList>
  </Section>
);
