// Actors that write uncommitted files in threads, and close, reopen and move those threads.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { buildGitIdentityEnvironment } from '../../protocol/config/git-identity.ts';
import { createRemote } from '../support/git.ts';
import { writeFiles } from '../support/temp-files.ts';
import { ignoreDiskFull } from './disk.ts';

/** A trackable file, an ignored file, and a file outside the repo. */
const fileNamePatterns = ['src/*.txt', 'build/*.txt', '../*.txt'];

export async function startThreads({ server, root, moods, ledger, attempt }) {
  const { client, disk } = server;
  const { bare } = await createRemote(root);
  const env = { ...server.env, ...buildGitIdentityEnvironment({ name: 'Ada', email: 'ada@example.org' }) };
  const runGit = (path, ...args) =>
    execa('nsenter', [...disk.enter, 'git', '-C', path, ...args], { env, extendEnv: false, reject: false });
  // A thread's original slug still resolves after a move.
  const slugs = [];
  for (const [index, mood] of moods.entries()) {
    await client.addRepo(mood, { url: bare });
    slugs.push((await client.openThread(mood, { title: `Work ${index}` })).slug);
  }

  /** A close or a move continues after its request has failed. */
  async function waitUntilIdle(slug) {
    for (; ; await sleep(100)) {
      const mood = await attempt(client.mood(slug));
      if (mood && !mood.thread.busy) return mood;
    }
  }

  async function writeWorkFile(slug, { pick }) {
    const worktree = (await attempt(client.reopenThread(slug))) && (await attempt(client.worktree(slug)));
    if (!worktree) return undefined;
    const text = randomUUID();
    const name = pick(fileNamePatterns).replace('*', text);
    if (ignoreDiskFull(() => writeFiles(disk.reach(worktree.path), { [name]: text })))
      ledger.files.push({ slug, name, text });
    return worktree.path;
  }

  const buildMoveRequest = ({ slug }) => ({ to: moods.find((mood) => !slug.startsWith(mood)) });
  const actions = [
    () => {},
    ({ slug }) => attempt(client.closeThread(slug)),
    (thread) => attempt(client.moveThread(thread.slug, buildMoveRequest(thread))),
    (thread) => attempt(client.moveThread(thread.slug, buildMoveRequest(thread))),
    // A close removes the worktree only if its work is pushed.
    async ({ slug }, path) => {
      await runGit(path, 'add', '--all');
      await runGit(path, 'commit', '--message', 'Ship');
      await attempt(client.push(slug));
      await attempt(client.closeThread(slug));
    },
  ];

  return {
    slugs,
    actors: slugs.map((slug) => async (random) => {
      const thread = await waitUntilIdle(slug);
      const path = await writeWorkFile(slug, random);
      await sleep(random.below(600));
      if (path) await random.pick(actions)(thread, path);
    }),
    /** Moves each thread while no fault is active. No state left by an earlier fault may block the move. */
    settle: () =>
      Promise.all(
        slugs.map(async (slug) => {
          const thread = await waitUntilIdle(slug);
          await client.reopenThread(slug);
          await writeWorkFile(slug, { pick: ([tracked]) => tracked });
          await client.worktree(slug);
          await client.moveThread(slug, buildMoveRequest(thread));
        }),
      ),
    /** Resolves with a function that returns the current path of a file in the ledger. */
    async locate() {
      const paths = new Map();
      for (const slug of slugs) paths.set(slug, (await client.worktree(slug)).path);
      return ({ slug, name }) => disk.reach(join(paths.get(slug), name));
    },
  };
}
