import { useState } from 'preact/hooks';
import { createSocialClient } from '../../protocol/client/social.ts';
import { useApp } from '../app/app-context.ts';
import { FormDialog, TextInput } from '../ui/dialog.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { useAction } from '../ui/hooks.ts';

interface Props {
  agent: string;
  draftId: string;
  /** The id of the element that shows the draft. Screen readers announce it with each button. */
  contentId: string;
  isApprovable: boolean;
}

/** The buttons with which a trusted person approves or rejects `draftId`. */
export function ApprovalButtons({ agent, draftId, contentId, isApprovable }: Props) {
  const { client, permissions } = useApp();
  const { busy, failure, run } = useAction();
  const [isRejecting, setIsRejecting] = useState(false);
  const { approveDraft: approve, rejectDraft: reject } = createSocialClient(client, agent);
  if (!permissions.value.canConfigureAgents)
    return isApprovable ? <span class="hint">A trusted person can approve this.</span> : null;

  /** Moves the focus to the draft, because unmounting the buttons would reset it to the document. */
  const focusContent = () => document.getElementById(contentId)?.focus({ preventScroll: true });

  return (
    <footer class="buttons approval-buttons">
      <ErrorMessage text={failure} />
      <button type="button" class="button" aria-describedby={contentId} onClick={() => setIsRejecting(true)}>
        Reject
      </button>
      {isApprovable && (
        <button
          type="button"
          class="button primary"
          aria-describedby={contentId}
          aria-disabled={busy}
          // Ignore the second click of a double click, which could hit the next draft's button.
          onClick={({ detail }) => busy || detail > 1 || run(() => approve(draftId).then(focusContent))}
        >
          Approve
        </button>
      )}
      {isRejecting && (
        <FormDialog
          title="Reject this draft?"
          submitLabel="Reject"
          isDestructive
          action={(form) => reject(draftId, form.getText('reason')).then(() => setTimeout(focusContent))}
          onClose={() => setIsRejecting(false)}
        >
          <TextInput name="reason" label="Reason, shown in the outbox" optional />
        </FormDialog>
      )}
    </footer>
  );
}
