import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Client } from '../../protocol/client/client.ts';
import { subscribeLive } from '../../protocol/client/live.ts';
import { getErrorCode, getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { type ConnectionOptions, createSocketOpener, withClient } from '../connection.ts';
import { formatLocalTime, printJson, printLine, printList, stripControlCharacters } from '../terminal.ts';
import { askConfirmation } from '../terminal-input.ts';

type Options = ConnectionOptions & { json?: boolean };

/** Prints git's clone progress on stderr while `task` runs: in place on a TTY, and otherwise one line per phase. */
async function withProgress<T>(client: Client, slug: string, options: Options, task: () => Promise<T>): Promise<T> {
  const { seq } = await client.mood(slug);
  const { stderr } = process;
  const connection = Promise.withResolvers<unknown>();
  let phase = '';
  const unsubscribe = subscribeLive({
    server: client.server,
    // A thread's repos are cloned into its root Mood, whose slug is the first segment of `slug`.
    mood: slug.split('.')[0],
    after: seq,
    kinds: ['repos_changed'],
    signals: ['clone_progress'],
    open: createSocketOpener(options, client),
    onConnection: connection.resolve,
    onFrame() {},
    onSignal(signal) {
      if (signal.kind !== 'clone_progress') return;
      if (stderr.isTTY) stderr.write(`\r\x1b[K${stripControlCharacters(signal.phase)} ${signal.percent}%`);
      else if (signal.phase !== phase) stderr.write(`${stripControlCharacters(signal.phase)} ...\n`);
      phase = signal.phase;
    },
  });
  await connection.promise;
  return task().finally(() => {
    unsubscribe();
    if (stderr.isTTY) stderr.write('\r\x1b[K');
  });
}

async function confirmClone(error: unknown): Promise<boolean> {
  if (!process.stdin.isTTY) throw new MagentaError('needs_confirmation', `${getErrorMessage(error)} --yes does that.`);
  return askConfirmation(`${stripControlCharacters(getErrorMessage(error))}\nClone it?`);
}

export async function addRepo(slug: string, address: string, options: Options & { name?: string; yes?: boolean }) {
  const url = existsSync(address) ? resolve(address) : address;
  await withClient(options, async (client) => {
    const cloneRepo = (confirm?: boolean) =>
      withProgress(client, slug, options, () => client.addRepo(slug, { url, name: options.name, confirm }));
    const repo = await cloneRepo(options.yes).catch(async (error) => {
      if (getErrorCode(error) !== 'needs_confirmation') throw error;
      if (await confirmClone(error)) return cloneRepo(true);
      throw new MagentaError('needs_confirmation', 'Nothing was cloned.');
    });
    if (options.json) printJson(repo);
    else printLine(stripControlCharacters(repo.path));
  });
}

export async function listRepos(slug: string, options: Options): Promise<void> {
  const { repos } = await withClient(options, (client) => client.repos(slug));
  const emptyMessage = `There is no repo yet. \`magenta repo add ${slug} <url>\` clones one.`;
  printList(
    repos,
    options.json,
    ({ name, branch, remote }) => [name, branch ?? '(detached)', remote ?? ''],
    emptyMessage,
  );
}

/** Only the path goes to standard output, for `cd "$(magenta worktree ...)"`. */
export async function showWorktree(slug: string, repo: string | undefined, options: Options): Promise<void> {
  const worktree = await withClient(options, (client) => client.worktree(slug, repo));
  if (options.json) return printJson(worktree);
  if (worktree.setup.outcome === 'failed')
    console.error(stripControlCharacters(`The repo's set-up failed:\n${worktree.setup.output}`));
  if (worktree.setup.outcome === 'skipped')
    console.error("The repo's set-up command was not run: that needs `shell: true`.");
  printLine(stripControlCharacters(worktree.path));
}

export async function pushBranch(slug: string, repo: string | undefined, options: Options): Promise<void> {
  const result = await withClient(options, (client) => client.push(slug, repo));
  if (options.json) return printJson(result);
  printLine(stripControlCharacters(`Pushed ${result.branch} to ${result.remote}`));
  if (result.unsaved.count > 0)
    printLine(stripControlCharacters(`Not committed, so not pushed: ${result.unsaved.paths.join(', ')}`));
  if (result.pullRequest) printLine(stripControlCharacters(`Open a pull request: ${result.pullRequest}`));
}

export async function restoreSavedWork(slug: string, id: string | undefined, options: Options): Promise<void> {
  if (id === undefined) {
    const { saved } = await withClient(options, (client) => client.saved(slug));
    return printList(
      saved,
      options.json,
      ({ id, at, kind, thread, repo, files, commits }) => [
        id,
        formatLocalTime(new Date(at).toISOString()),
        kind,
        thread ? `threads/${thread}/${repo}` : repo,
        `files: ${files.count}, commits: ${commits}`,
      ],
      'Nothing is saved for it. A backup is made only of work that is on no remote.',
    );
  }
  const result = await withClient(options, (client) => client.restore(slug, id));
  if (options.json) return printJson(result);
  printLine(stripControlCharacters(`Restored in ${result.path}`));
  if (result.skipped.count > 0)
    printLine(
      stripControlCharacters(
        `These names were taken, so they are still in ${result.savedTo}: ${result.skipped.paths.join(', ')}`,
      ),
    );
}
