import { existsSync, readFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { expect, test } from 'vitest';
import { auditPage, expectVisibleText, getComposer, getTimeline, phoneDevice } from '../../support/browser.ts';
import { commitFiles, createRemote, runGit } from '../../support/git.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { getButton, getWorkPanel } from '../locators.ts';
import { startPageFixture } from '../page-fixture.ts';

test("the Work panel follows a thread's repo from its clone to its restoration from the trash", async () => {
  const { page, bare, browser, mood, openMoodAs } = await startPageFixture();
  const remote = await createRemote(bare.root);
  const thread = await mood.openThread('Fix it');
  await getTimeline(page).getByRole('link', { name: 'Fix it' }).click();
  await page.waitForURL('**/kitchen.fix-it/');
  await getButton(page, 'Work').click();
  await getButton(getWorkPanel(page), 'Clone a repo').click();
  await page.getByLabel('Address').fill(remote.bare);
  await page.keyboard.press('Enter');
  await getButton(page, 'Make worktree').click();
  await expectVisibleText(getWorkPanel(page)).toContain('thread/kitchen--fix-it');

  const grace = await openMoodAs('grace', phoneDevice, thread.slug);
  await getButton(grace, 'Work').tap();
  const { path } = await bare.owner.worktree(thread.slug);
  await commitFiles(path, { 'new.txt': 'new\n' });
  writeFiles(path, { 'README.md': 'one\n2\nthree\n', '.env': 'A=1' });
  for (const device of [page, grace]) {
    await expectVisibleText(getWorkPanel(device)).toMatch(/1 ahead of .*main, 0 behind.*1 unsaved file: README.md/s);
    await expectVisibleText(device.getByRole('figure', { name: 'README.md' }).locator('.removed, .added')).toBe(
      'two\n2',
    );
    await auditPage(device, 'work');
  }
  const visitorPage = await browser.visit(page.url());
  await getTimeline(visitorPage).waitFor();
  expect(await getButton(visitorPage, 'Work').count()).toBe(0);

  await commitFiles(path, {});
  await getButton(page, 'Push').click();
  await expectVisibleText(getTimeline(page)).toContain('ada pushed thread/kitchen--fix-it');
  expect(await runGit(remote.bare, 'rev-parse', 'thread/kitchen--fix-it')).toBe(
    await runGit(path, 'rev-parse', 'HEAD'),
  );
  await bare.control.services.record.write((tx) => {
    for (const pullRequest of ['javascript:alert(1)', 'https://forge.example/pull/new']) {
      tx.append(thread.key, {
        kind: 'branch_pushed',
        author: 'ada',
        text: 'Pushed.',
        repo: 'app',
        branch: 'b',
        pullRequest,
      });
    }
  });
  const links = getTimeline(page).getByRole('link', { name: 'Open a pull request' });
  await expect
    .poll(() => links.evaluateAll((elements) => elements.map(({ href }) => href)))
    .toEqual(['https://forge.example/pull/new']);

  await bare.owner.closeThread(thread.slug);
  expect(existsSync(path)).toBe(false);
  await getWorkPanel(page).getByText('Backups and trash').click();
  await getButton(page.getByRole('article', { name: 'Trash of app' }), 'Restore').click();
  await getComposer(page).waitFor();
  expect(readFileSync(joinPath(path, '.env'), 'utf8')).toBe('A=1');
  await auditPage(page, 'restored');
});
