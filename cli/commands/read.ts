// `magenta tail` and `magenta search`.
import { subscribeLive } from '../../protocol/client/live.ts';
import type { Delta, Event } from '../../protocol/events.ts';
import { type ConnectionOptions, createSocketOpener, withClient } from '../connection.ts';
import { formatEventLine, formatHeading, indentText } from '../event-lines.ts';
import { formatDim, printJson, printLine } from '../terminal.ts';

interface ReadOptions extends ConnectionOptions {
  json?: boolean;
  steps?: boolean;
}

/** Returns a function that prints events as lines. On a TTY, it also prints the deltas of one message at a time. */
function createPrinter({ json, steps = false }: ReadOptions): (item: Event | Delta) => void {
  let streaming: { block: string; text: string } | undefined;
  return (item) => {
    if (item.kind === 'delta') {
      if (json || !process.stdout.isTTY || item.of !== 'message') return;
      if (!streaming && item.offset === 0) {
        streaming = { block: item.block, text: '' };
        process.stdout.write(formatHeading(item.author, new Date().toISOString()));
      }
      if (streaming?.block !== item.block || streaming.text.length !== item.offset) return;
      streaming.text += item.text;
      process.stdout.write(indentText(item.text));
      return;
    }
    const line = json ? JSON.stringify(item) : formatEventLine(item, steps);
    const isStreamedEvent = streaming?.block === item.id;
    if (line === undefined && !isStreamedEvent) return;
    const isAlreadyPrinted = isStreamedEvent && streaming?.text.trim() === item.text;
    if (streaming) printLine();
    streaming = undefined;
    if (line !== undefined && !isAlreadyPrinted) printLine(line);
  };
}

export async function tailMood(
  slug: string,
  options: ReadOptions & { lines: number; follow: boolean; height?: number },
): Promise<void> {
  const printItem = createPrinter(options);
  await withClient(options, async (client) => {
    const { seq } = await client.mood(slug);
    const kinds = options.steps || options.json ? undefined : 'message,silence,turn_ended,notice';
    const { lines, height } = options;
    const readHistoryPage = async (query: { height?: number; after?: number; limit?: number }) =>
      (await client.events(slug, { ...query, before: seq + 1, kinds })).events;
    if (height !== undefined) {
      for (
        let page = await readHistoryPage({ height });
        page.length > 0;
        page = await readHistoryPage({ after: page.at(-1)?.seq })
      )
        page.forEach(printItem);
    } else if (lines > 0) (await readHistoryPage({ limit: lines })).forEach(printItem);
    if (!options.follow) return;
    let wasConnected = true;
    subscribeLive({
      server: client.server,
      mood: slug,
      after: seq,
      open: createSocketOpener(options, client),
      onFrame: (frame) => frame.forEach(printItem),
      onConnection(connected) {
        if (connected !== wasConnected)
          console.error(connected ? 'Connected again.' : 'The connection was lost. Trying again ...');
        wasConnected = connected;
      },
    });
  });
}

export async function searchEvents(
  words: string[],
  options: ReadOptions & { mood?: string; author?: string; heap?: string; era?: string; limit: number },
) {
  const { mood, author, heap, era, steps, limit } = options;
  const { events } = await withClient(options, (client) =>
    client.search({ q: words.join(' '), mood, author, heap, era, steps, limit }),
  );
  if (options.json) return printJson(events);
  for (const event of events) printLine(`${formatDim(event.mood)} ${formatEventLine(event, true)}`);
  if (events.length === 0) printLine('Nothing found.');
}
