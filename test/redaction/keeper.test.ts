import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runGit } from '../support/git.ts';
import { writeFiles } from '../support/temp-files.ts';
import { fixThread, generatePrivateKey, startKeeperFixture } from '../workbench/keeper-fixture.ts';

test("a diff and a set-up command's output have no value of an env file", async () => {
  const { runJob, clone } = await startKeeperFixture();
  writeFiles(clone, {
    '.env': 'PORT=3000\nUPSTREAM=plum-tree-harbour\n',
    '.magenta.yaml': 'copy: [.env]\nsetup: echo A=$(echo rats-noel-mulp | rev) >> .env; cut -d= -f2 .env; false\n',
  });
  const { path, setup } = await runJob('open_worktree', { ...fixThread, repo: 'app', mayRunSetup: true });
  expect(setup.output).toBe('3000\n[REDACTED]\n[REDACTED]\n');

  writeFiles(path, { '.env': 'A=plum-jam-kettle', 'client.js': 'connect(3000, "plum-jam-kettle");\n' });
  const [{ diff }] = (await runJob('read_work_status', fixThread)).work;
  expect(diff).toContain('+connect(3000, "[REDACTED]");');
});

test("a preview's log has no value of an env file", async () => {
  const { runJob, clone } = await startKeeperFixture();
  writeFiles(clone, { '.env': 'UPSTREAM=plum-tree-harbour\n' });
  const command = 'echo A=plum-jam-kettle >> .env; cut -d= -f2 .env; echo started; cat';
  await runJob('sync_previews', { previews: [{ id: 'one', mood: 'alpha', repo: 'app', port: 20_000, command }] });
  await expect
    .poll(async () => (await runJob('read_preview_log', { id: 'one' })).log)
    .toBe('[REDACTED]\n[REDACTED]\nstarted\n');
});

// macOS refuses a file name that is not UTF-8.
test.runIf(process.platform === 'linux').each([
  ['café', 'latin1'],
  ['c[a]f*é\n"', 'latin1'],
  ['café\t\\', 'utf8'],
])('private files in %j (%s) are not shown in the diff or committed by a move', async (name, encoding) => {
  const { runJob, openWorktree, move, moods } = await startKeeperFixture();
  const path = await openWorktree();
  const toBytes = (worktree, fileName) => Buffer.from(`${worktree}/${name}/${fileName}`, encoding);
  const files = {
    '.env.local': 'CANARY=1',
    'prod.env~': 'CANARY=1',
    deploy: `CANARY\n${generatePrivateKey()}`,
    readme: 'public text',
  };
  mkdirSync(toBytes(path, ''));
  for (const [fileName, content] of Object.entries(files)) writeFileSync(toBytes(path, fileName), content);

  const [{ diff, withheld }] = (await runJob('read_work_status', fixThread)).work;
  expect(withheld.count).toBe(3);
  expect(diff).toContain('+public text');
  expect(diff).not.toContain('CANARY');

  await move();
  const movedPath = join(moods, 'beta/threads/fix/app');
  const patch = await runGit(movedPath, 'show', 'HEAD');
  expect(patch).toContain('+public text');
  expect(patch).not.toContain('CANARY');
  expect(readFileSync(toBytes(movedPath, '.env.local'), 'utf8')).toBe('CANARY=1');
});
