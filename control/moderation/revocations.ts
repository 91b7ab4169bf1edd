// Makes a loss of access permanent: deletes the credentials that it invalidated, and stops what their owner started.
import { getErrorCode } from '../../protocol/errors.ts';
import type { Event } from '../../protocol/events.ts';
import { listRevokedCredentials } from '../access/devices.ts';
import { isBanned } from '../access/moderation-state.ts';
import { isSameKey, listAuthorizedKeys, listRecordedKeys, recordKeyChanges } from '../access/workbench-keys.ts';
import { type Context, runInBackground } from '../context.ts';
import type { Hooks } from '../hooks.ts';
import type { Sql } from '../record/database.ts';
import { listRunningTurns, listWakeEvents, type Turn } from '../record/turns.ts';
import type { TurnSupervisor } from '../turns/turn-supervisor.ts';

const retryDelayMs = 5000;
/** The author of a stop that an edit of the config caused. */
const configAuthor = 'magenta.yaml';

/** The running turns that were woken only by events for which `matches` holds. */
export const listTurnsWokenBy = (sql: Sql, matches: (event: Event) => boolean): Turn[] =>
  listRunningTurns(sql).filter((turn) => {
    const events = listWakeEvents(sql, turn);
    return events.length > 0 && events.every(matches);
  });

/** Call `apply` at start-up and after each change of access. `close` cancels the retries of failed writes. */
export function createRevoker(context: Context, turns: TurnSupervisor, hooks: Hooks) {
  const { record, config, clock } = context;
  const retries = new Set<() => void>();

  const isFromRemovedPerson = (event: Event): boolean =>
    (event.kind === 'tools_approved' || (event.kind === 'message' && event.by === 'person')) &&
    !config().people.some(({ name }) => name === event.author);

  const mayRunCode = (author: string): boolean =>
    config().agents.some(({ name }) => name === author) ||
    config().people.some(({ name, shell }) => name === author && shell && !isBanned(record.sql, name));

  function apply(): void {
    // Listed before the write, so that a key which is added again before the write succeeds is still revoked.
    const { deviceIds, linkHashes } = listRevokedCredentials(context);
    const authorizedKeys = listAuthorizedKeys(context);
    const revokedKeys = listRecordedKeys(record.sql).filter(
      (recorded) => !authorizedKeys.some((key) => isSameKey(key, recorded)),
    );

    async function commit(): Promise<void> {
      await record.write((tx) => {
        for (const id of deviceIds) tx.run('DELETE FROM devices WHERE id = ?', id);
        for (const hash of linkHashes) tx.run('DELETE FROM login_links WHERE hash = ?', hash);
        recordKeyChanges(tx, revokedKeys, listAuthorizedKeys(context));
        for (const turn of listTurnsWokenBy(tx, isFromRemovedPerson)) turns.stopTurn(tx, turn, configAuthor, 'revoked');
        hooks.call('revokeAccess', tx, mayRunCode);
      });
    }
    function commitWithRetry(): void {
      const committed = commit().catch((error) => {
        if (getErrorCode(error) === 'storage_failed') {
          const cancel = clock.after(retryDelayMs, () => {
            retries.delete(cancel);
            commitWithRetry();
          });
          retries.add(cancel);
        }
        throw error;
      });
      runInBackground(context, committed);
    }
    commitWithRetry();
  }

  return {
    apply,
    close(): void {
      for (const cancel of retries) cancel();
    },
  };
}
