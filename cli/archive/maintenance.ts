// `magenta verify` and `magenta redact`.

import { text } from 'node:stream/consumers';
import { MagentaError } from '../../protocol/errors.ts';
import { type ConnectionOptions, withClient } from '../connection.ts';
import { scrubLocalDeployLogs } from '../deploy/scrub-logs.ts';
import { resolveHome } from '../home.ts';
import { printJson, printLine, stripControlCharacters } from '../terminal.ts';
import { readHiddenInput } from '../terminal-input.ts';

type Options = ConnectionOptions & { json?: boolean };

export async function verifyRecord(options: Options): Promise<void> {
  const result = await withClient(options, (client) => client.request('POST /api/verify'));
  const { events, faults } = result;
  if (faults.length > 0) process.exitCode = 1;
  if (options.json) printJson(result);
  else if (faults.length === 0)
    printLine(`Replayed ${events} events. The file is sound, and every projection matches the log.`);
  else
    printLine(
      stripControlCharacters(
        `${faults.join('\n')}\nNothing was changed. Keep a copy of the record, and see docs/backups.md.`,
      ),
    );
}

export async function redactSecret(args: string[], options: Options): Promise<void> {
  if (args.length > 0) {
    const advice = "Run `magenta redact` alone and paste it, and take this line out of your shell's history.";
    throw new MagentaError('bad_request', `A secret is never an argument, which others here can see. ${advice}`);
  }
  const secret = (await (process.stdin.isTTY ? readHiddenInput('the secret') : text(process.stdin)))
    .replaceAll('\r\n', '\n')
    .trim();
  const result = await withClient(options, (client) => client.request('POST /api/redact', { body: { secret } }));
  const { events, moods, envelopes, deployLogs } = result;
  const files = await scrubLocalDeployLogs(resolveHome(options.home), secret);
  if (envelopes.length > 0 || deployLogs.inHistory.length > 0 || deployLogs.error) process.exitCode = 1;
  if (options.json) return printJson({ ...result, files });
  if (events === 0) printLine('No event has it in its text.');
  else
    printLine(
      `Events that it was taken out of: ${events} (${moods.join(', ')}). The sessions that saw them start afresh.`,
    );
  if (envelopes.length > 0)
    printLine(
      `It is part of a name, such as a slug or a branch, in these events, which keep it: ${envelopes.join(', ')}.`,
    );
  for (const name of [...deployLogs.pages, ...files])
    printLine(stripControlCharacters(`Redacted the deploy log ${name}.`));
  for (const title of deployLogs.inHistory)
    printLine(
      stripControlCharacters(
        `The history of "${title}" still has it. Grant the wiki's bot "Delete pages", and run this again.`,
      ),
    );
  if (deployLogs.error)
    printLine(
      stripControlCharacters(`Not all deploy logs on the wiki were checked, so run this again. ${deployLogs.error}`),
    );
  printLine(
    "Revoke it all the same: anyone may have read it. Earlier backups, restic snapshots and exports keep it until they are deleted, and so do files in a Mood's directory.",
  );
}
