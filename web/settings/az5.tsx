// AZ5, the emergency stop: its confirmation dialog, and the banner that is shown while it is active.

import { useApp } from '../app/app-context.ts';
import { FormDialog, TextInput } from '../ui/dialog.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatDateTime } from '../ui/format.ts';
import { useAction } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';

export function Az5Dialog({ onClose }: { onClose(): void }) {
  const { client } = useApp();
  return (
    <FormDialog
      title="Call AZ5?"
      submitLabel="Stop everything"
      isDestructive
      action={(form) => client.az5(true, form.getText('reason'))}
      onClose={onClose}
    >
      <p>Every turn in every Mood ends at once, and nobody can post until an admin lifts it.</p>
      <TextInput name="reason" label="Reason, shown to everyone" optional />
    </FormDialog>
  );
}

export function Az5Banner() {
  const { client, me, permissions } = useApp();
  const { busy, failure, run } = useAction();
  const az5 = me.value?.az5;
  if (!az5) return null;
  return (
    <div class="az5" role="alert">
      <Icon name="alert" />
      <span title={formatDateTime(az5.at)}>
        <strong>AZ5 is on.</strong> Agents are stopped and posting is locked. Called by {az5.by}
        {az5.reason ? `: ${az5.reason}` : '.'}
      </span>
      <ErrorMessage text={failure} />
      {permissions.value.canModerate && (
        <button type="button" class="button small" disabled={busy} onClick={() => run(() => client.az5(false))}>
          Lift AZ5
        </button>
      )}
    </div>
  );
}
