// The social agent's status: its hat, the publishing switch, its pressures and its cooldowns.
import { useState } from 'preact/hooks';
import type { SocialStatus } from '../../protocol/social/api.ts';
import { useApp } from '../app/app-context.ts';
import { Avatar } from '../ui/avatar.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { ErrorMessage } from '../ui/fallbacks.tsx';
import { formatCount, formatTime } from '../ui/format.ts';
import { useAction } from '../ui/hooks.ts';
import { Icon } from '../ui/icon.tsx';
import { formatApproximateDuration, hatLabels, outcomeLabels, platformNames } from './social-labels.ts';
import { Section } from './social-list.tsx';
import type { SocialStore } from './social-store.ts';

interface Props {
  store: SocialStore;
  status: SocialStatus;
}

const formatPlatforms = (platforms: SocialStatus['platforms']): string =>
  platforms.map((platform) => platformNames[platform]).join(' and ');

export function StatusSummary({ store, status }: Props) {
  const { agent, hat, running, halted, trouble, awaiting } = status;
  return (
    <section class="listing status-summary" aria-label="Standing">
      <div>
        <Avatar name={agent} is="agent" />
        <div>
          <h2>{hatLabels[hat].name}</h2>
          <p class="hint">{hatLabels[hat].description}</p>
        </div>
        {running && <span class="pulse" />}
        <span class="hint remaining">{running ? 'In a run' : 'Resting'}</span>
      </div>
      {halted && (
        <div class="halted" role="status">
          <Icon name="hush" />
          It does nothing while {halted}.
        </div>
      )}
      {trouble && (
        <div>
          <ErrorMessage text={trouble} />
        </div>
      )}
      <PublishingSwitch store={store} status={status} />
      <p class="visually-hidden" role="status">
        {awaiting > 0 && `${formatCount(awaiting, 'draft')} to approve`}
      </p>
    </section>
  );
}

/** Enabling publishing requires confirmation. Disabling it is immediate. */
function PublishingSwitch({ store, status: { agent, publishing, platforms } }: Props) {
  const { permissions } = useApp();
  const { failure, run } = useAction();
  const [isConfirming, setIsConfirming] = useState(false);
  return (
    <div>
      <div>
        <strong id="publishing">Publishing</strong>
        <p class="hint" id="publishing-means">
          {publishing
            ? `It publishes on ${formatPlatforms(platforms)} by itself. What is risky still needs approval.`
            : 'Nothing goes out until a trusted person approves it.'}
        </p>
        <ErrorMessage text={failure} />
      </div>
      {permissions.value.canModerate ? (
        <button
          type="button"
          class="switch"
          role="switch"
          aria-checked={publishing}
          aria-labelledby="publishing"
          aria-describedby="publishing-means"
          onClick={() => (publishing ? run(() => store.api.setPublishing(false)) : setIsConfirming(true))}
        />
      ) : (
        <span class={publishing ? 'tag success' : 'tag'}>{publishing ? 'on' : 'off'}</span>
      )}
      {isConfirming && (
        <FormDialog
          title={`Let ${agent} publish by itself?`}
          submitLabel="Turn on"
          action={() => store.api.setPublishing(true)}
          onClose={() => setIsConfirming(false)}
        >
          <p>
            Its posts will reach {formatPlatforms(platforms)} with nobody reading them first. Every limit still holds.
          </p>
        </FormDialog>
      )}
    </div>
  );
}

export const Pressures = ({ status: { pressures, now } }: Pick<Props, 'status'>) => (
  <Section title="Pressures">
    <ul class="pressures">
      {pressures.map(({ signal, pressure, dueAt, lastOutcome }) => (
        <li key={signal}>
          <p>
            <span>{signal}</span> <strong>{Math.min(100, Math.floor(pressure * 100))}%</strong>
          </p>
          <progress aria-label={signal} max={1} value={pressure} />
          <p class="hint">{dueAt > now ? `Due in ${formatApproximateDuration(dueAt - now)}` : 'Due now'}</p>
          {lastOutcome && <p class="hint">Last: {outcomeLabels[lastOutcome]}</p>}
        </li>
      ))}
    </ul>
  </Section>
);

export function Cooldowns({ store, status: { cooldowns, moltbookLimits, moltbookStopped, platforms, now } }: Props) {
  const { permissions } = useApp();
  const { failure, run } = useAction();
  const hasQuietHours = cooldowns.some(({ rule }) => rule === 'quiet_hours');
  return (
    <Section title="Cooldowns">
      {cooldowns.length + moltbookLimits.length === 0 ? (
        <p class="empty-list">Nothing holds it back.</p>
      ) : (
        <ul class="listing">
          {cooldowns.map(({ rule, text, platforms, until }) => (
            <li key={rule}>
              <div>
                {text}
                <p class="hint">
                  On {formatPlatforms(platforms)}, until {formatTime(until)}
                </p>
              </div>
              <span class="hint remaining">{formatApproximateDuration(until - now)} left</span>
            </li>
          ))}
          {moltbookLimits.map((limit) => (
            <li key={limit}>{limit}</li>
          ))}
        </ul>
      )}
      {permissions.value.canModerate && moltbookStopped && (
        <button type="button" class="button small load-more" onClick={() => run(store.api.resumeMoltbook)}>
          Allow one more try on Moltbook
        </button>
      )}
      <ErrorMessage text={failure} />
      {permissions.value.canConfigureAgents && platforms.includes('bluesky') && (
        <button
          type="button"
          class="button small load-more"
          onClick={() => run(() => store.api.setQuiet(!hasQuietHours))}
        >
          <Icon name="hush" />
          {hasQuietHours ? 'End quiet hours' : 'Start quiet hours'}
        </button>
      )}
    </Section>
  );
}
