// Polls the wiki for blocks on the accounts that have devices here.
import { z } from 'zod';
import { type MediaWiki, WikiApiError } from '../../../protocol/client/mediawiki.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import { wikiBatchSize } from '../../../protocol/wiki/accounts.ts';
import { minute } from '../../clock.ts';
import { type Context, runInBackground } from '../../context.ts';
import { findWikiId, type WikiAccount } from './accounts.ts';
import { createWikiSession } from './api-client.ts';

const pollIntervalMs = 5 * minute;

const UsersResponse = z.object({
  query: z.object({
    users: z.array(
      z.object({
        name: z.string(),
        blockid: z.unknown().optional(),
        groups: z.array(z.string()).default([]),
        centralids: z.record(z.string(), z.number()).default({}),
      }),
    ),
  }),
});

/**
 * Signs out each account that is blocked or hidden. A renamed account is indistinguishable from those, and keeps its
 * identity when it signs in again. If the wiki is unreachable, nobody is signed out. Returns a function that stops
 * polling.
 */
export function startBlockPoller(context: Context, enforceAccess: () => void): () => void {
  const { record, config, clock, log } = context;
  let isStopped = false;

  /** Queries by username: on a wiki farm, the OAuth id is not the id by which the API looks users up. */
  async function fetchUsers(wiki: MediaWiki, accounts: WikiAccount[]) {
    const ususers = accounts.map(({ username }) => username);
    const queryUsers = () =>
      wiki.post(
        { action: 'query', list: 'users', ususers, usprop: ['blockinfo', 'groups', 'centralids'] },
        UsersResponse,
      );
    const { query } = await queryUsers().catch(async (error) => {
      const bot = config().wiki?.bot;
      if (!bot || !(error instanceof WikiApiError) || error.reason !== 'readapidenied') throw error;
      return wiki.logIn(bot).then(queryUsers);
    });
    return query.users;
  }

  async function checkAccounts(): Promise<void> {
    const query = 'SELECT * FROM wiki_accounts WHERE wiki = ? AND key IN (SELECT account FROM devices)';
    const remainingAccounts = record.sql.all<WikiAccount>(query, findWikiId(config()) ?? '');
    if (remainingAccounts.length === 0) return;
    const wiki = createWikiSession(context);
    while (remainingAccounts.length > 0) {
      const accounts = remainingAccounts.splice(0, wikiBatchSize);
      const users = await fetchUsers(wiki, accounts);
      if (isStopped) return;
      await record.write((tx) => {
        for (const { key, id, username } of accounts) {
          const user = users.find(
            ({ name, centralids }) => name === username && Object.values(centralids).includes(id),
          );
          if (!user || user.blockid !== undefined) tx.run('DELETE FROM devices WHERE account = ?', key);
          else tx.run('UPDATE wiki_accounts SET groups = ? WHERE key = ?', JSON.stringify(user.groups), key);
        }
      });
      enforceAccess();
    }
  }

  function poll(): void {
    cancelTimer = clock.after(pollIntervalMs, poll);
    const result = checkAccounts().catch((error) => {
      if (!(error instanceof MagentaError)) throw error;
      log.warn(`Accounts that are blocked on the wiki could not be looked up. ${error.message}`);
    });
    runInBackground(context, result);
  }
  let cancelTimer = clock.after(pollIntervalMs, poll);

  return () => {
    isStopped = true;
    cancelTimer();
  };
}
