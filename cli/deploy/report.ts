// Reports a deploy to the Mood and the wiki. Each step is idempotent.
import { setTimeout } from 'node:timers/promises';
import type { Client } from '../../protocol/client/client.ts';
import { getErrorCode, MagentaError } from '../../protocol/errors.ts';
import { type ConnectionOptions, withClient } from '../connection.ts';
import { readLog } from './log.ts';
import type { Deploy, Spool } from './spool.ts';

/** The maximum delay of a deploy's start if the server does not respond. */
const startTimeoutMs = 3000;
const endTimeoutMs = 60_000;

/** Formats `text` as Markdown inline code, in which mentions and wiki links have no effect. */
function formatInlineCode(text: string): string {
  const fence = '`'.repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence} ${text.replace(/\s+/g, ' ')} ${fence}`;
}

const withClientTimeout = <T>(
  timeoutMs: number,
  target: ConnectionOptions,
  task: (client: Client) => Promise<T>,
): Promise<T> =>
  withClient(target, (client) => {
    const timeout = setTimeout(timeoutMs, undefined, { ref: false }).then(() => {
      throw new MagentaError('unreachable', `${client.server} did not answer in ${timeoutMs / 1000} s.`);
    });
    return Promise.race([task(client), timeout]);
  });

async function postStep(client: Client, { id, mood }: Deploy, step: string, text: string): Promise<{ text: string }> {
  const postToMood = (slug: string) => client.say(slug, text, `deploy-${id}-${step}`);
  return postToMood(mood ?? 'deploys').catch(async (error) => {
    if (mood !== undefined || getErrorCode(error) !== 'not_found') throw error;
    await client.createMood('Deploys');
    return postToMood('deploys');
  });
}

const formatSubject = ({ command, machine }: Deploy): string =>
  `Deploy ${formatInlineCode(command)} on ${formatInlineCode(machine)}`;

const postStart = (client: Client, deploy: Deploy) =>
  postStep(
    client,
    deploy,
    'start',
    `${formatSubject(deploy)} started at ${deploy.startedAt.slice(0, 16).replace('T', ' ')} UTC.`,
  );

export const reportStart = (target: ConnectionOptions, deploy: Deploy): Promise<unknown> =>
  withClientTimeout(startTimeoutMs, target, (client) => postStart(client, deploy));

/**
 * Reports to the Mood and the wiki independently. Rejects if `deploy` remains in the spool. Otherwise resolves with a
 * message that gives the log's location.
 */
export const reportEnd = (target: ConnectionOptions, spool: Spool, deploy: Deploy): Promise<string> =>
  withClientTimeout(endTimeoutMs, target, async (client) => {
    const { id, startedAt, command, machine, outcome = 'was cut off, and its outcome is unknown' } = deploy;
    const file = spool.logOf(deploy);
    const { log, isComplete } = await readLog(file);
    const [logResult, startResult] = await Promise.allSettled([
      client.request('POST /api/wiki/deploy-logs', { body: { id, startedAt, command, machine, outcome, log } }),
      postStart(client, deploy),
    ]);
    // `not_found` means that --mood is wrong, which a retry would not fix.
    const hasMood = startResult.status === 'fulfilled';
    if (!hasMood && getErrorCode(startResult.reason) !== 'not_found') throw startResult.reason;

    const page = logResult.status === 'fulfilled' ? logResult.value.page : null;
    if (hasMood) {
      const logSuffix = page
        ? ` Log: [[${page}]]`
        : logResult.status === 'rejected'
          ? ' Its log is not on the wiki yet.'
          : '';
      const { text } = await postStep(client, deploy, 'end', `${formatSubject(deploy)} ${outcome}.${logSuffix}`);
      if (page && !text.endsWith(']]'))
        await postStep(client, deploy, 'log', `${formatSubject(deploy)} now has its log: [[${page}]]`);
    }
    if (logResult.status === 'rejected') throw logResult.reason;

    spool.removeDeploy(deploy, !page || !isComplete);
    if (logResult.value.reason === 'private')
      return `magenta.yaml has \`public: false\`, so the log is only in ${file}.`;
    if (!page) return `magenta.yaml has no wiki.bot, so the log is only in ${file}.`;
    return `The log is on the wiki, as "${page}".${isComplete ? '' : ` It was cut to fit: all of it is in ${file}.`}`;
  });
