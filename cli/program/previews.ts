import type { Command } from 'commander';
import { portsPerMood } from '../../protocol/limits.ts';
import { addJsonCommand, addRemoteCommand, createIntegerParser } from './options.ts';

const importPreviews = () => import('../commands/previews.ts');

const addMoodOption = (command: Command): Command =>
  command.option('--mood <mood>', 'the Mood or thread (default: the one whose directory this is)');

const addSlotArgument = (command: Command): Command =>
  addMoodOption(command).argument('[slot]', 'the digit in its host name', createIntegerParser(0, portsPerMood - 1), 0);

export function addPreviewCommands(program: Command): void {
  const preview = program.command('preview').description('run dev servers where the team can see them');
  addMoodOption(
    addJsonCommand(
      preview,
      'start <command...>',
      'have the keeper run a command, and print its address; put -- before its options',
    ),
  )
    .option('--repo <name>', "run in this repo (default: the only one, or else the Mood's directory)")
    .option('--public', 'let anyone see it, signed in or not')
    .action(async (words, options) => (await importPreviews()).startPreview(words, options));
  addMoodOption(addJsonCommand(preview, 'list', "list a Mood's previews")).action(async (options) =>
    (await importPreviews()).listPreviews(options),
  );
  addSlotArgument(addRemoteCommand(preview, 'stop', 'stop a preview')).action(async (slot, options) =>
    (await importPreviews()).stopPreview(slot, options),
  );
  addSlotArgument(addRemoteCommand(preview, 'logs', "print the end of a preview's output")).action(
    async (slot, options) => (await importPreviews()).showPreviewLogs(slot, options),
  );

  addRemoteCommand(program, 'try', "serve a checkout's page against a running server, with an append-only credential")
    .argument('[checkout]', 'a checkout of Magenta', '.')
    .option('--mood <mood>', "serve it as one of this Mood's previews")
    .option('--port <n>', 'the port on 127.0.0.1', createIntegerParser(0, 65_535))
    .action(async (directory, options) => (await import('../commands/try.ts')).serveCheckout(directory, options));
}
