import { useState } from 'preact/hooks';
import { useApp } from '../app/app-context.ts';
import { Avatar } from '../ui/avatar.tsx';
import { FormDialog, TextInput } from '../ui/dialog.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { useAction } from '../ui/hooks.ts';
import { Az5Dialog } from './az5.tsx';

export function Moderation() {
  const { me, permissions } = useApp();
  const [isAz5DialogOpen, setIsAz5DialogOpen] = useState(false);
  if (!me.value || !permissions.value.canModerate) return <p class="empty">Moderation is for admins.</p>;
  const { members, banned, az5 } = me.value;
  const people = new Set([...members.flatMap(({ name, is }) => (is === 'person' ? name : [])), ...banned]);
  return (
    <>
      <section class="page-section" aria-label="Emergency stop">
        <h2>Emergency stop</h2>
        <div class="listing">
          <div>
            <div>
              <strong>AZ5</strong> {az5 && <span class="tag failed">on</span>}
              <p class="hint">Ends every turn and locks posting, across restarts, until an admin lifts it.</p>
            </div>
            <button type="button" class="button destructive" disabled={!!az5} onClick={() => setIsAz5DialogOpen(true)}>
              Call AZ5
            </button>
          </div>
        </div>
      </section>
      <section class="page-section" aria-label="People">
        <h2>People</h2>
        <ul class="listing">
          {[...people].sort().map((name) => (
            <PersonRow key={name} name={name} isBanned={banned.includes(name)} />
          ))}
        </ul>
      </section>
      {isAz5DialogOpen && <Az5Dialog onClose={() => setIsAz5DialogOpen(false)} />}
    </>
  );
}

function PersonRow({ name, isBanned }: { name: string; isBanned: boolean }) {
  const { client, userName } = useApp();
  const { failure, run } = useAction();
  const [pendingAction, setPendingAction] = useState<'kick' | 'ban'>();
  const [isKicked, setIsKicked] = useState(false);
  const onClose = () => setPendingAction(undefined);
  const renderButton = (label: string, onClick: () => void) => (
    <button type="button" class="button small" aria-label={`${label} ${name}`} onClick={onClick}>
      {label}
    </button>
  );
  return (
    <li>
      <Avatar name={name} is="person" />
      <div>
        <strong>{name}</strong> {name === userName.value && <span class="tag">you</span>}
        <span role="status">
          {isBanned ? <span class="tag failed">banned</span> : isKicked && <span class="tag">kicked</span>}
        </span>
        <ErrorMessage text={failure} />
      </div>
      {isBanned && renderButton('Unban', () => run(() => client.ban(name, false)))}
      {!isBanned && name !== userName.value && (
        <>
          {renderButton('Kick', () => setPendingAction('kick'))}
          {renderButton('Ban', () => setPendingAction('ban'))}
        </>
      )}
      {pendingAction === 'kick' && (
        <FormDialog
          title={`Kick ${name}?`}
          submitLabel="Kick"
          isDestructive
          action={() => client.kick(name).then(() => setIsKicked(true))}
          onClose={onClose}
        >
          <p>All their devices are signed out. They can sign in again.</p>
        </FormDialog>
      )}
      {pendingAction === 'ban' && (
        <FormDialog
          title={`Ban ${name}?`}
          submitLabel="Ban"
          isDestructive
          action={(form) => client.ban(name, true, form.getText('reason'))}
          onClose={onClose}
        >
          <p>
            Their connections and SSH access end, their waiting mentions are dropped, and they stay out until unbanned.
          </p>
          <TextInput name="reason" label="Reason, kept in the record" optional />
        </FormDialog>
      )}
    </li>
  );
}
