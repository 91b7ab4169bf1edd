import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runGit } from '../../support/git.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { fixThread, readText, startKeeperFixture } from '../keeper-fixture.ts';

const testOnLinux = test.runIf(existsSync('/dev/full'));

testOnLinux(
  'whichever write of a close fails with ENOSPC, reopening restores the files and affects no other thread',
  async () => {
    const { runJob, openWorktree, close, keeper } = await startKeeperFixture({ killable: true });
    for (let writeIndex = 0, removed = false; !removed; writeIndex++) {
      writeFiles(await openWorktree(), { '.env': `round ${writeIndex}` });
      await keeper.injectFaultAfter(writeIndex, ['writeFile']);
      ({ removed } = await close());
      await keeper.injectFaultAfter(-1);
      const otherWorktree = await openWorktree({
        mood: 'alpha',
        thread: `other-${writeIndex}`,
        branch: `other-${writeIndex}`,
      });

      await runJob('reopen', fixThread);

      expect(readText(await openWorktree(), '.env')).toBe(`round ${writeIndex}`);
      expect(await runGit(otherWorktree, 'branch', '--show-current')).toBe(`other-${writeIndex}`);
    }
  },
);

testOnLinux('a job that fails with ENOSPC reports disk_full, and succeeds on a retry', async () => {
  const { openWorktree, keeper } = await startKeeperFixture({ killable: true });
  await keeper.injectFaultAfter(0, ['writeFile']);
  await expect(openWorktree()).rejects.toMatchObject({
    code: 'disk_full',
    message: expect.stringContaining('Make room'),
  });
  expect(existsSync(join(await openWorktree(), 'README.md'))).toBe(true);
});
