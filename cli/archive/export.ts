import { pipeline } from 'node:stream/promises';
import type { Client } from '../../protocol/client/client.ts';
import { limits } from '../../protocol/limits.ts';
import { type ConnectionOptions, withClient } from '../connection.ts';
import type { MoodLine } from './history.ts';

async function* generateExportLines(client: Client, moodSlug: string | undefined): AsyncGenerator<string> {
  const rootSlug = moodSlug && (await client.mood(moodSlug)).slug;
  const { moods } = await client.moods();
  const getDepth = (slug: string) => slug.split('.').length;
  // Sorted by depth, so that each thread follows its parent.
  for (const { slug, title } of moods.toSorted((a, b) => getDepth(a.slug) - getDepth(b.slug) || a.key - b.key)) {
    if (rootSlug && slug !== rootSlug && !slug.startsWith(`${rootSlug}.`)) continue;
    const parent = slug.split('.').slice(0, -1).join('.') || undefined;
    yield `${JSON.stringify({ kind: 'mood', mood: slug, title, parent } satisfies MoodLine)}\n`;
    for (let after: number | undefined = 0; after !== undefined;) {
      const { events } = await client.events(slug, { after, limit: limits.eventsPerPage });
      for (const event of events) yield `${JSON.stringify(event)}\n`;
      after = events.at(-1)?.seq;
    }
  }
}

export const exportRecord = (options: ConnectionOptions & { mood?: string }): Promise<void> =>
  withClient(options, async (client) => {
    // Triggers any sign-in before the first line of output.
    await client.moods();
    await pipeline(generateExportLines(client, options.mood), process.stdout, { end: false });
  });
