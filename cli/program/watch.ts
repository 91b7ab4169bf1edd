import type { Command } from 'commander';
import { addJsonCommand, addRemoteCommand } from './options.ts';

const importWatch = () => import('../commands/watch.ts');

export function addWatchCommands(program: Command): void {
  const watch = program.command('watch').description('have a Mood told when something outside changes');
  addJsonCommand(
    watch,
    'add <mood> <what...>',
    'watch a GitHub URL, owner/repo#12, a repo URL and a branch, a [[wiki page]], any other URL, or a quoted cron line and a note',
  )
    .option('--time-zone <zone>', "for a cron line that names none (default: this machine's)")
    .option('--use-token', "as an admin, read it with the server's GitHub token; what is read is as public as the Mood")
    .option('--no-wake', 'post changes without waking the agent')
    .action(async (slug, words, options) => (await importWatch()).addWatch(slug, words, options));
  addJsonCommand(watch, 'list <mood>', 'list what a Mood watches').action(async (slug, options) =>
    (await importWatch()).listWatches(slug, options),
  );
  addRemoteCommand(
    watch,
    'remove <mood> <watch...>',
    'stop watching, by the id or the target that the list shows',
  ).action(async (slug, words, options) => (await importWatch()).removeWatch(slug, words, options));
  addJsonCommand(watch, 'webhook', "as an admin, print the address and the secret for GitHub's webhooks").action(
    async (options) => (await importWatch()).showWebhook(options),
  );
}
