import type { NewWatch, Watch } from '../../protocol/api/watches.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { type ConnectionOptions, withClient } from '../connection.ts';
import { formatLocalTime, printJson, printLine, printList, stripControlCharacters } from '../terminal.ts';

type Options = ConnectionOptions & { json?: boolean };

const shortIdLength = 8;

const formatWatchStatus = ({ source, status, problem, nextAt }: Watch): string => {
  if (!nextAt) return `paused; last ${status}`;
  if (problem) return `cannot be checked: ${problem}`;
  return source === 'schedule' ? `next at ${formatLocalTime(nextAt)}` : status;
};

export async function addWatch(
  slug: string,
  words: string[],
  options: Options & { timeZone?: string; useToken?: boolean; wake: boolean },
): Promise<void> {
  const { timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone, useToken, wake } = options;
  const request: NewWatch = { what: words.join(' '), timeZone, useToken, wakes: wake };
  const watch = await withClient(options, (client) =>
    client.request('POST /api/moods/:slug/watches', { params: { slug }, body: request }),
  );
  if (options.json) printJson(watch);
  else printLine(stripControlCharacters(`Watching ${watch.target} (${watch.source}): ${formatWatchStatus(watch)}`));
}

export async function listWatches(slug: string, options: Options): Promise<void> {
  const { watches } = await withClient(options, (client) =>
    client.request('GET /api/moods/:slug/watches', { params: { slug } }),
  );
  printList(
    watches,
    options.json,
    (watch) => [watch.id.slice(0, shortIdLength), watch.source, watch.target, formatWatchStatus(watch)],
    'Nothing is watched. `magenta watch add` starts a watch.',
  );
}

export function removeWatch(slug: string, words: string[], options: Options): Promise<void> {
  const reference = words.join(' ');
  return withClient(options, async (client) => {
    const { watches } = await client.request('GET /api/moods/:slug/watches', { params: { slug } });
    const watch = watches.find(({ id, target, url }) =>
      [id, id.slice(0, shortIdLength), target, url].includes(reference),
    );
    if (!watch)
      throw new MagentaError(
        'not_found',
        `This Mood has no watch "${reference}". \`magenta watch list ${slug}\` shows them all.`,
      );
    await client.request('DELETE /api/moods/:slug/watches/:id', { params: { slug, id: watch.id } });
    printLine(stripControlCharacters(`Stopped watching ${watch.target}.`));
  });
}

export async function showWebhook(options: Options): Promise<void> {
  const webhook = await withClient(options, (client) => client.request('GET /api/hooks/github'));
  if (options.json) printJson(webhook);
  else printLine(`Payload URL: ${webhook.url}\nSecret:      ${webhook.secret}`);
}
