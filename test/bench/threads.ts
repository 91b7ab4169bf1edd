// Measures creating a thread's worktree and moving a thread, through the API, on a repo of 5,000 files.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { startMagenta } from './support/magenta.ts';
import { createRow, interleave, measureTime } from './support/rows.ts';

const sampling = { rounds: 9 };

export default async function (scope) {
  const identity = { GIT_AUTHOR_NAME: 'Ada', GIT_COMMITTER_NAME: 'Ada', EMAIL: 'ada@example.org' };
  const env = { ...scope.environment('bare-user'), ...identity };
  const runGit = (cwd, ...args) => execa('git', args, { cwd, env, extendEnv: false });
  async function commitChange(directory) {
    writeFileSync(join(directory, 'work.txt'), directory);
    await runGit(directory, 'add', '.');
    await runGit(directory, 'commit', '--quiet', '--message', 'Work');
  }

  const origin = scope.directory('site');
  for (let directoryIndex = 0; directoryIndex < 100; directoryIndex++) {
    mkdirSync(join(origin, `part-${directoryIndex}`));
    for (let fileIndex = 0; fileIndex < 50; fileIndex++) {
      writeFileSync(
        join(origin, `part-${directoryIndex}`, `${fileIndex}.ts`),
        `export const value = ${directoryIndex * 50 + fileIndex};\n`.repeat(40),
      );
    }
  }
  await runGit(origin, 'init', '--quiet');
  await commitChange(origin);
  await runGit(origin, 'gc', '--quiet');

  const { call } = await startMagenta(scope);
  const baselineDirectory = scope.directory('bare');
  for (const title of ['here', 'there']) {
    await call(`/api/moods/${(await call('/api/moods', { title })).slug}/repos`, { url: origin });
    await runGit(baselineDirectory, 'clone', '--quiet', origin, title);
  }
  const [sourceClone, targetClone] = [join(baselineDirectory, 'here'), join(baselineDirectory, 'there')];

  const threads = [];
  const worktreeTimes = await interleave(
    {
      async ours(round) {
        const { slug } = await call('/api/moods/here/threads', { title: `task ${round}` });
        return measureTime(async () =>
          threads.push({ slug, ...(await call(`/api/moods/${slug}/worktrees`, { repo: 'site' })) }),
        );
      },
      floor: (round) =>
        measureTime(() => runGit(sourceClone, 'worktree', 'add', '--quiet', '-b', `task-${round}`, `../old-${round}`)),
    },
    sampling,
  );

  const moveTimes = await interleave(
    {
      async ours(round) {
        await commitChange(threads[round].path);
        return measureTime(() => call(`/api/moods/${threads[round].slug}/move`, { to: 'there' }));
      },
      async floor(round) {
        await commitChange(join(baselineDirectory, `old-${round}`));
        return measureTime(async () => {
          await runGit(targetClone, 'fetch', '--quiet', sourceClone, `task-${round}:task-${round}`);
          await runGit(targetClone, 'worktree', 'add', '--quiet', `../new-${round}`, `task-${round}`);
          await runGit(sourceClone, 'worktree', 'remove', `../old-${round}`);
        });
      },
    },
    sampling,
  );
  return [
    createRow("Make a thread's worktree", 'ms', worktreeTimes, { ofFloor: 1.3 }),
    createRow('Move a thread to another Mood', 'ms', moveTimes, { ofFloor: 2 }),
  ];
}
