import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getErrorCode } from '../../protocol/errors.ts';
import { az5File } from '../../protocol/limits.ts';
import { type ConnectionOptions, resolveConnection, withClient } from '../connection.ts';
import { printLine } from '../terminal.ts';

type Options = ConnectionOptions & { lift?: boolean };

export async function setAz5(words: string[], options: Options): Promise<void> {
  const reason = words.join(' ');
  try {
    await withClient(options, (client) => client.az5(!options.lift, reason));
    printLine(
      options.lift
        ? 'AZ5 is lifted.'
        : 'AZ5 is on. Every turn is ending, and posting is locked. `magenta az5 --lift` lifts it.',
    );
  } catch (error) {
    const { record } = resolveConnection(options).home;
    if (options.lift || options.server || getErrorCode(error) !== 'unreachable' || !existsSync(record)) throw error;
    writeFileSync(join(dirname(record), az5File), reason);
    printLine('The server is not running. It will start with AZ5 on.');
  }
}

export async function setBan(name: string, reason: string[], options: Options): Promise<void> {
  await withClient(options, (client) => client.ban(name, !options.lift, reason.join(' ')));
  printLine(options.lift ? 'Their ban is lifted.' : 'Banned.');
}

export async function kickPerson(name: string, options: ConnectionOptions): Promise<void> {
  await withClient(options, (client) => client.kick(name));
  printLine('All their devices are signed out.');
}
