import type { Mood } from '../../protocol/api/core.ts';
import type { Client } from '../../protocol/client/client.ts';
import { type ConnectionOptions, getMoodUrl, withClient } from '../connection.ts';
import { printJson, printLine, printList, stripControlCharacters } from '../terminal.ts';

export async function printMood(verb: string, mood: Mood, client: Client, { json }: { json?: boolean }): Promise<void> {
  if (json) printJson(mood);
  else
    printLine(
      stripControlCharacters(
        `${verb} ${mood.slug}\n  page:      ${await getMoodUrl(client, mood.slug)}\n  directory: ${mood.directory}`,
      ),
    );
}

export async function createMood(title: string[], options: ConnectionOptions & { json?: boolean }): Promise<void> {
  await withClient(options, async (client) =>
    printMood('Created', await client.createMood(title.join(' ')), client, options),
  );
}

export async function listMoods(options: ConnectionOptions & { json?: boolean; all?: boolean }): Promise<void> {
  const { moods } = await withClient(options, (client) => client.moods());
  printList(
    moods.filter(({ archived, thread }) => options.all || !(archived || thread?.closed)),
    options.json,
    ({ slug, title, archived, thread, working }) => [
      slug,
      title,
      archived ? 'archived' : thread?.closed ? 'closed' : working.map((name) => `${name} is working`).join(', '),
    ],
    'There is no Mood yet. `magenta mood create <title>` makes one.',
  );
}

export async function renameMood(slug: string, title: string[], options: ConnectionOptions): Promise<void> {
  await withClient(options, async (client) =>
    printMood('Renamed to', await client.rename(slug, title.join(' ')), client, {}),
  );
}

export async function archiveMood(slug: string, archived: boolean, options: ConnectionOptions): Promise<void> {
  const mood = await withClient(options, (client) => client.archive(slug, archived));
  printLine(`${mood.slug} is ${archived ? 'archived' : 'open again'}.`);
}

export async function stopTurns(slug: string, agent: string | undefined, options: ConnectionOptions): Promise<void> {
  const { stopped } = await withClient(options, (client) => client.stop(slug, agent));
  printLine(stopped.length > 0 ? `Stopping ${stopped.join(', ')}.` : 'No turn is running there.');
}
