import type { MoveOptions } from '../../protocol/events.ts';
import { type ConnectionOptions, withClient } from '../connection.ts';
import { printJson, printLine, stripControlCharacters } from '../terminal.ts';
import { printMood } from './moods.ts';

type Options = ConnectionOptions & { json?: boolean };

export async function openThread(slug: string, title: string[], options: Options & { from?: string; fresh?: boolean }) {
  const request = { title: title.join(' '), from: options.from?.replace(/^.*#m-/, ''), fresh: options.fresh };
  await withClient(options, async (client) =>
    printMood('Opened', await client.openThread(slug, request), client, options),
  );
}

export async function closeThread(slug: string, options: Options): Promise<void> {
  const result = await withClient(options, (client) => client.closeThread(slug));
  if (options.json) return printJson(result);
  printLine('Closed.');
  for (const { repo, removed, reason, savedTo } of result.worktrees) {
    printLine(
      stripControlCharacters(
        `  ${repo}: ${removed ? 'removed' : `stays, because ${reason}`}${savedTo ? `; its ignored files are in ${savedTo}` : ''}`,
      ),
    );
  }
}

export async function reopenThread(slug: string, options: Options): Promise<void> {
  await withClient(options, async (client) => printMood('Reopened', await client.reopenThread(slug), client, options));
}

export async function moveThread(slug: string, to: string, options: Options & Partial<MoveOptions>): Promise<void> {
  const { incorporateLeaving, incorporateJoining, compact, announce } = options;
  const move = { to, incorporateLeaving, incorporateJoining, compact, announce };
  await withClient(options, async (client) =>
    printMood('Moved to', await client.moveThread(slug, move), client, options),
  );
}
