import type { Command } from 'commander';
import { addJsonCommand, addRemoteCommand } from './options.ts';

const importThreads = () => import('../commands/threads.ts');
const importRepos = () => import('../commands/repos.ts');

export function addThreadCommands(program: Command): void {
  const thread = program.command('thread').description('open, close, reopen and move threads');
  addJsonCommand(thread, 'open <mood> <title...>', 'open a thread in a Mood, or in another thread')
    .option('--from <id>', 'start from this message, by its id or its link')
    .option('--fresh', "start empty, instead of from a fork of each agent's session")
    .action(async (slug, title, options) => (await importThreads()).openThread(slug, title, options));
  addJsonCommand(
    thread,
    'close <thread>',
    'close a thread, and remove the worktrees whose work is safe on a remote',
  ).action(async (slug, options) => (await importThreads()).closeThread(slug, options));
  addRemoteCommand(thread, 'reopen <thread>', 'reopen a thread, and bring its ignored files back').action(
    async (slug, options) => (await importThreads()).reopenThread(slug, options),
  );
  addJsonCommand(thread, 'move <thread> <to>', 'move a thread, with its sub-threads, to another Mood')
    .option('--incorporate-leaving', "post an agent's summary in the Mood that it leaves")
    .option('--incorporate-joining', 'post it in the Mood that it joins')
    .option('--compact', "compact each agent's session")
    .option('--no-announce', 'do not tell the thread where it now lives')
    .action(async (slug, to, options) => (await importThreads()).moveThread(slug, to, options));

  const repo = program.command('repo').description("clone and list a Mood's repos");
  addJsonCommand(repo, 'add <mood> <url>', 'clone a repo into a Mood')
    .option('--name <name>', "of its directory (default: the URL's last part)")
    .option('--yes', 'clone a private repo into a public Mood without asking')
    .action(async (slug, url, options) => (await importRepos()).addRepo(slug, url, options));
  addJsonCommand(repo, 'list <mood>', "list a Mood's repos").action(async (slug, options) =>
    (await importRepos()).listRepos(slug, options),
  );

  addJsonCommand(program, 'worktree <thread> [repo]', "print the path of a thread's worktree, made if need be").action(
    async (slug, name, options) => (await importRepos()).showWorktree(slug, name, options),
  );
  addJsonCommand(
    program,
    'push <thread> [repo]',
    "push a thread's branch, and print the link that opens a pull request",
  ).action(async (slug, name, options) => (await importRepos()).pushBranch(slug, name, options));
}
