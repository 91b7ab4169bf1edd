import { once } from 'node:events';
import { chmodSync, createWriteStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { commitFiles, runGit } from '../../support/git.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { fixThread, startKeeperFixture } from '../keeper-fixture.ts';

test('a push that is in progress does not block the other threads of its clone', async () => {
  const { openWorktree, push, close, clone } = await startKeeperFixture();
  const path = await openWorktree();
  await commitFiles(path, { a: '1' });
  const fifoPath = join(clone, '.git/gate');
  await execa('mkfifo', [fifoPath]);
  writeFiles(clone, { '.git/hooks/pre-push': `#!/bin/sh\ncat '${fifoPath}'\n` });
  chmodSync(join(clone, '.git/hooks/pre-push'), 0o755);
  const pushing = push();
  // Opening a FIFO for writing blocks until the hook has opened it for reading.
  const fifo = createWriteStream(fifoPath);
  await once(fifo, 'open');

  const otherThread = { mood: 'alpha', thread: 'other', branch: 'thread/other' };
  expect(existsSync(await openWorktree(otherThread))).toBe(true);
  expect(await close(otherThread)).toMatchObject({ removed: true });

  fifo.end();
  await pushing;
  expect(await runGit(path, 'rev-parse', '--abbrev-ref', '@{upstream}')).toBe(`origin/${fixThread.branch}`);
});

test('a push returns the pull request URL that the remote printed', async () => {
  const { openWorktree, push, bare } = await startKeeperFixture();
  const link = 'https://forge.example/team/app/compare/main...thread/fix';
  await execa('sh', ['-c', `printf '#!/bin/sh\\necho "  ${link}"\\n' > post-receive; chmod +x post-receive`], {
    cwd: join(bare, 'hooks'),
  });
  const path = await openWorktree();
  await commitFiles(path, { a: '1' });
  expect(await push()).toMatchObject({ branch: fixThread.branch, pullRequest: link });
});

test('a push is never forced', async () => {
  const { openWorktree, push, bare } = await startKeeperFixture();
  const path = await openWorktree();
  const head = await commitFiles(path, { a: '1' });
  await push();
  await runGit(path, 'commit', '--amend', '--message', 'Reworded');
  await expect(push()).rejects.toThrow('rejected');
  expect(await runGit(bare, 'rev-parse', fixThread.branch)).toBe(head);
});
