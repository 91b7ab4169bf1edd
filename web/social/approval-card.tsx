import type { EventOf } from '../../protocol/events.ts';
import { buildRowId } from '../app/route.ts';
import { Icon } from '../ui/icon.tsx';
import { ApprovalButtons } from './approval-buttons.tsx';

/** Renders `event.text` verbatim, because it is the content being approved. Its first paragraph is a description. */
export function ApprovalCard({ event, settled }: { event: EventOf<'card'>; settled?: EventOf<'card_settled'> }) {
  const title = `${event.author} asks for approval`;
  const [preamble, ...proposedParagraphs] = event.text.split('\n\n');
  const contentId = `card-${event.id}`;
  return (
    <section id={buildRowId(event.id)} class="aside" aria-label={title} data-anchor>
      <div class="request card">
        <div id={contentId} tabIndex={-1}>
          <strong>{title}</strong>
          <p class="hint">{preamble}</p>
          {proposedParagraphs.length > 0 && (
            <p class="verbatim" dir="auto">
              {proposedParagraphs.join('\n\n')}
            </p>
          )}
        </div>
        {!settled && (
          <ApprovalButtons agent={event.author} draftId={event.subject} contentId={contentId} isApprovable />
        )}
        <span class={settled?.verdict === 'approved' ? 'approved' : 'approved declined'} aria-live="polite">
          {settled && <Icon name={settled.verdict === 'approved' ? 'check' : 'close'} />}
          {settled && (settled.verdict === 'withdrawn' ? 'withdrawn' : `${settled.verdict} by ${settled.author}`)}
        </span>
      </div>
    </section>
  );
}
