import { existsSync, realpathSync } from 'node:fs';
import type { Client } from '../../protocol/client/client.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { type ConnectionOptions, withClient } from '../connection.ts';
import { printJson, printLine, printList, stripControlCharacters } from '../terminal.ts';

type Options = ConnectionOptions & { json?: boolean; mood?: string };

/** Returns `requestedSlug`, else the Mood or thread that contains the working directory, else $MAGENTA_MOOD. */
async function resolveMoodSlug(client: Client, requestedSlug: string | undefined): Promise<string> {
  if (requestedSlug) return requestedSlug;
  const { moods } = await client.moods();
  const enclosingMoods = moods.filter(
    ({ directory }) => existsSync(directory) && `${process.cwd()}/`.startsWith(`${realpathSync(directory)}/`),
  );
  const slug = (enclosingMoods.find(({ thread }) => thread) ?? enclosingMoods[0])?.slug ?? process.env.MAGENTA_MOOD;
  if (!slug)
    throw new MagentaError('bad_request', "No Mood is specified. Pass --mood, or run this in a Mood's directory.");
  return slug;
}

const withMood = <T>(options: Options, task: (client: Client, slug: string) => Promise<T>): Promise<T> =>
  withClient(options, async (client) => task(client, await resolveMoodSlug(client, options.mood)));

/** A single element of `words` is a shell command line. Several are a program and its arguments, and are quoted. */
const formatShellCommand = (words: string[]): string =>
  words.length === 1
    ? words.join()
    : words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');

export async function startPreview(
  words: string[],
  options: Options & { repo?: string; public?: boolean },
): Promise<void> {
  const request = { command: formatShellCommand(words), repo: options.repo, public: options.public };
  const preview = await withMood(options, (client, slug) => client.startPreview(slug, request));
  if (options.json) printJson(preview);
  else printLine(preview.url);
}

export async function listPreviews(options: Options): Promise<void> {
  const { previews, ports } = await withMood(options, (client, slug) => client.previews(slug));
  printList(
    previews,
    options.json,
    ({ slot, state, url, public: isPublic, command }) => [`${slot}`, state, url, isPublic ? 'public' : '', command],
    `No preview is running. Whatever listens on port ${ports[0]?.port} is served at ${ports[0]?.url}, and so on for ten ports.`,
  );
}

export async function stopPreview(slot: number, options: Options): Promise<void> {
  await withMood(options, (client, slug) => client.stopPreview(slug, slot));
  printLine('Stopped.');
}

export async function showPreviewLogs(slot: number, options: Options): Promise<void> {
  printLine(
    stripControlCharacters((await withMood(options, (client, slug) => client.previewLog(slug, slot))).log).trimEnd(),
  );
}
