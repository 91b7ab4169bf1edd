import type { EventOf } from '../../protocol/events.ts';
import { useApp } from '../app/app-context.ts';
import { buildRowId } from '../app/route.ts';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { useAction } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';

/** Renders `event.text` verbatim, because it is the content being approved and Markdown could hide part of it. */
export function ToolsRequest({ event, approvedBy }: { event: EventOf<'tools_requested'>; approvedBy?: string }) {
  const { client, permissions } = useApp();
  const { busy, failure, run } = useAction();
  const title = `${event.author} asks for full tools`;
  return (
    <section id={buildRowId(event.id)} class="aside" aria-label={title} data-anchor>
      <div class="request">
        <div>
          <strong>{title}</strong>
          <p dir="auto">{event.text}</p>
          <ErrorMessage text={failure} />
        </div>
        {approvedBy ? (
          <span class="approved">
            <Icon name="check" />
            approved by {approvedBy}
          </span>
        ) : permissions.value.canConfigureAgents ? (
          <button
            type="button"
            class="button primary"
            disabled={busy}
            onClick={() => run(() => client.approve(event.id))}
          >
            Approve
          </button>
        ) : (
          <span class="hint">A trusted person can approve this.</span>
        )}
      </div>
    </section>
  );
}
