import type { Command } from 'commander';
import { limits } from '../../protocol/limits.ts';
import { addJsonCommand, addRemoteCommand, createIntegerParser } from './options.ts';

const importMoods = () => import('../commands/moods.ts');
const importRead = () => import('../commands/read.ts');

export function addChatCommands(program: Command): void {
  const mood = program.command('mood').description('create, list, rename and archive Moods');
  addJsonCommand(mood, 'create <title...>', 'create a Mood and its directory').action(async (title, options) =>
    (await importMoods()).createMood(title, options),
  );
  addJsonCommand(mood, 'list', 'list the Moods, the most recently active first')
    .option('--all', 'include the archived ones')
    .action(async (options) => (await importMoods()).listMoods(options));
  addRemoteCommand(mood, 'rename <mood> <title...>', 'rename a Mood or a thread; its old address keeps working').action(
    async (slug, title, options) => (await importMoods()).renameMood(slug, title, options),
  );
  addRemoteCommand(mood, 'archive <mood>', 'close a Mood to posts; it can still be read').action(
    async (slug, options) => (await importMoods()).archiveMood(slug, true, options),
  );
  addRemoteCommand(mood, 'unarchive <mood>', 'open an archived Mood again').action(async (slug, options) =>
    (await importMoods()).archiveMood(slug, false, options),
  );

  addJsonCommand(program, 'say <mood> [text...]', 'post in a Mood; with no text, post standard input').action(
    async (slug, text, options) => (await import('../commands/say.ts')).postMessage(slug, text, options),
  );

  addRemoteCommand(program, 'tail <mood>', "print a Mood's latest events, then follow it")
    .option('-n, --lines <n>', 'how many past events', createIntegerParser(0, limits.eventsPerPage), 20)
    .option(
      '--height <n>',
      'print all events from this block height on',
      createIntegerParser(0, Number.MAX_SAFE_INTEGER),
    )
    .option('--steps', "include agents' thinking, tool calls and results")
    .option('--no-follow', 'print the past events, and exit')
    .option('--json', 'print every event as a line of JSON')
    .action(async (slug, options) => (await importRead()).tailMood(slug, options));

  addJsonCommand(program, 'search <words...>', 'find messages, newest first')
    .option('--mood <mood>', 'only in this Mood')
    .option('--author <name>', 'only by this person or agent')
    .option('--steps', "include agents' thinking, tool calls and results")
    .option('--heap <id>', 'only in this heap')
    .option('--era <name>', 'only in this era')
    .option('--limit <n>', 'how many', createIntegerParser(1, limits.eventsPerPage), 20)
    .action(async (words, options) => (await importRead()).searchEvents(words, options));

  addRemoteCommand(program, 'stop <mood> [agent]', "stop an agent's turn in a Mood, or every turn there").action(
    async (slug, agent, options) => (await importMoods()).stopTurns(slug, agent, options),
  );
}
