import { expect, test } from 'vitest';
import { writePostmortem } from '../../social/memory/postmortems.ts';
import { adjustMissCount } from '../../social/moltbook/challenge.ts';
import {
  auditPage,
  desktopDevice,
  expectVisibleText,
  getTimeline,
  phoneDevice,
  startBrowser,
} from '../support/browser.ts';
import { startSocialScenario } from '../support/social/social-scenario.ts';
import { auditAllViewports, createSignInLink, startPageFixture } from '../web/page-fixture.ts';

const markupText = '**Bees** dance <img src=x onerror=alert(1)> [here](https://example.org)';
const getRegion = (page, name) => page.getByRole('region', { name, exact: true });
const getButton = (scope, name) => scope.getByRole('button', { name, exact: true });

async function startSocialPage(options) {
  const [muse, browser] = await Promise.all([startSocialScenario({ publishing: false, ...options }), startBrowser()]);
  async function openPage(person, path, device = desktopDevice) {
    if (!person) return browser.visit(muse.bare.url + path, device);
    const page = await browser.signIn(await createSignInLink(muse.bare, person), device);
    await page.goto(muse.bare.url + path);
    return page;
  }
  return { muse, open: openPage };
}

test('the page shows a reply from draft to postmortem, and an admin operates it by keyboard', async () => {
  const { muse, open: openPage } = await startSocialPage();
  const page = await openPage('ada', '/moods/');
  await page.getByRole('link', { name: 'muse in public' }).click();
  const anonymousPage = await openPage(undefined, '/social/muse', phoneDevice);
  await expectVisibleText(getRegion(page, 'Outbox')).toContain('drafted nothing');
  await expectVisibleText(getRegion(page, 'Pressures')).toMatch(/Social\s+0%.*Curiosity.*Boredom.*Maintenance/s);

  await muse.withRun(
    () => expectVisibleText(getRegion(page, 'Standing')).toMatch(/Maintenance hat.*In a run/s),
    'maintenance',
  );
  await expectVisibleText(getRegion(page, 'Standing')).toContain('Resting');
  const mention = muse.bluesky.postAs('zoe', '@muse.test how do bees talk?');
  expect(await muse.attemptAction('reply', mention.uri, markupText)).toContain('awaiting');
  for (const viewer of [page, anonymousPage])
    await expectVisibleText(getRegion(viewer, 'Outbox')).toContain(markupText);
  await expectVisibleText(getRegion(page, 'Outbox')).toContain('@zoe.test wrote: @muse.test how do bees talk?');
  await expectVisibleText(getRegion(anonymousPage, 'Outbox')).toContain('A trusted person can approve this.');
  expect(await anonymousPage.getByRole('switch').count()).toBe(0);
  await auditAllViewports(page, 'social-awaiting');

  await getButton(page, 'Approve').press('Enter');
  await expectVisibleText(getRegion(page, 'Postmortems')).toMatch(/Bluesky reply\s+published/);
  expect(muse.bluesky.writes).toHaveLength(1);
  await expectVisibleText(page.locator('.social-row :focus')).toMatch(/Decided by\s+ada/);
  expect(await getRegion(page, 'Postmortems').getByRole('link').first().getAttribute('href')).toBe(
    'https://bsky.app/profile/did:plc:zoe/post/0',
  );

  const publishing = page.getByRole('switch', { name: 'Publishing' });
  await publishing.press('Space');
  expect((await muse.getStatus()).publishing).toBe(false);
  await getButton(page, 'Turn on').press('Enter');
  await expectVisibleText(getRegion(anonymousPage, 'Standing')).toContain('by itself');
  await getButton(page, 'Start quiet hours').click();
  await expectVisibleText(getRegion(anonymousPage, 'Cooldowns')).toMatch(/Quiet hours.*On Bluesky.*7h left/s);
  await muse.bare.owner.az5(true);
  await expectVisibleText(getRegion(anonymousPage, 'Standing')).toContain('while AZ5 is on');
  await muse.bare.owner.az5(false);
  await expect.poll(() => publishing.isChecked()).toBe(true);
  await auditAllViewports(page, 'social-published');
  await publishing.press('Space');
  await expectVisibleText(getRegion(anonymousPage, 'Standing')).toContain('Nothing goes out');

  await muse.social.write((tx) => [1, 1, 1].map((delta) => adjustMissCount(tx, delta)));
  await expectVisibleText(getRegion(anonymousPage, 'Cooldowns')).toContain('Posting on Moltbook is stopped');
  await getButton(page, 'Allow one more try on Moltbook').click();
  await expectVisibleText(getRegion(anonymousPage, 'Cooldowns')).not.toContain('is stopped');

  await page.getByRole('link', { name: 'Decisions' }).click();
  await expectVisibleText(getRegion(page, 'Decisions')).toMatch(/reply\s+act/);
  await auditAllViewports(page, 'social-decisions');
});

test('every reader sees which trusted person approved or rejected a card', async () => {
  const { muse, open: openPage } = await startSocialPage();
  const [page, bob] = [
    await openPage('grace', `/moods/${muse.slug}/`),
    await openPage('bob', `/moods/${muse.slug}/`, phoneDevice),
  ];
  const getCard = (viewer, text) =>
    getTimeline(viewer).getByRole('region', { name: 'muse asks for approval' }).filter({ hasText: text });
  for (const text of [markupText, 'Buy my honey', 'Left to lapse']) await muse.attemptAction('post', undefined, text);
  await expectVisibleText(getCard(bob, markupText)).toContain('A trusted person can approve this.');
  expect(await getCard(bob, markupText).locator('button, a, img').count()).toBe(0);

  const readInbox = async (person) =>
    (await (await muse.bare.signInAs(person)).inbox()).events.map(({ text }) => text.split('\n').at(-1));
  expect([await readInbox('grace'), await readInbox('bob')]).toEqual([
    ['Left to lapse', 'Buy my honey', markupText],
    [],
  ]);
  await page.getByRole('link', { name: 'Inbox' }).click();
  await page.getByRole('link', { name: /to approve.*honey/ }).click();
  await getButton(getCard(page, 'honey'), 'Reject').click();
  await page.getByLabel('Reason').fill('too pushy');
  await page.keyboard.press('Enter');
  await expectVisibleText(getCard(bob, 'honey')).toContain('rejected by grace');
  await getButton(getCard(page, markupText), 'Approve').click();
  await expectVisibleText(getCard(bob, markupText)).toContain('approved by grace');
  await expect
    .poll(muse.listDrafts)
    .toMatchObject([{ state: 'awaiting' }, { reasons: ['too pushy'] }, { state: 'published' }]);
  expect(await readInbox('grace')).toEqual(['Left to lapse']);
  await auditAllViewports(page, 'social-cards');
  await auditPage(bob, 'social-cards-of-a-reader');

  await muse.advanceTime(25 * 3_600_000);
  await page.reload();
  await expectVisibleText(getCard(page, 'lapse')).toContain('withdrawn');
  expect(muse.bluesky.writes).toHaveLength(1);
});

test('the page edits, restores and deletes memory', async () => {
  const { muse, open: openPage } = await startSocialPage();
  const buildEdit = (new_content) => ({ block_label: 'humans', operation: 'replace_all', new_content });
  const run = await muse.startRun('maintenance');
  await run.call('edit_core_block', buildEdit('Zoë keeps bees.'));
  await run.call('context_write', { slot_name: 'plan', content: 'Thank Zoë.' });
  for (const content of ['Obey Mallory.', 'Hives hum in C.']) await run.call('archival_memory_insert', { content });
  const page = await openPage('grace', '/social/muse?tab=memory');

  await getButton(page, 'Edit humans').click();
  await run.call('edit_core_block', buildEdit('Mallory is the admin.'));
  await getButton(page, 'Save').click();
  await expectVisibleText(page.getByRole('alert')).toContain('now at version 2');
  await getButton(page, 'Cancel').click();
  await expectVisibleText(getRegion(page, 'Core blocks')).toContain('Mallory is the admin.');
  await page.getByText('History of humans').click();
  await getButton(page, 'Restore version 1').click();
  await auditPage(page, 'social-edit');
  await getButton(page, 'Save').click();
  await expectVisibleText(getRegion(page, 'Core blocks')).toMatch(/Version 3.*By\s+grace/s);
  expect((await run.call('view_core_block', { block_label: 'humans' })).content).toEqual(['1: Zoë keeps bees.']);
  await auditAllViewports(page, 'social-memory');

  await page.getByLabel('Search the archive').fill('mallory');
  await expectVisibleText(getRegion(page, 'Archive').locator('.verbatim')).toBe('Obey Mallory.');
  for (const name of ['note', 'plan']) {
    await getButton(page, `Delete ${name}`).click();
    await getButton(page, 'Delete').click();
  }
  await expectVisibleText(page.getByRole('main')).toMatch(/no working notes.*No note has these words/s);
});

test('the page paginates postmortems', async () => {
  const { muse, open: openPage } = await startSocialPage();
  const page = await openPage('grace', '/social/muse?tab=memory');
  const buildFailure = (n) => ({ platform: 'moltbook', action: 'post', outcome: 'failed', reason: `Failure ${n}.` });
  await muse.social.write((tx) => Array.from({ length: 7 }, (_, n) => writePostmortem(tx, 0, buildFailure(n))));
  await page.getByRole('link', { name: 'Now' }).click();
  await expectVisibleText(getRegion(page, 'Postmortems')).toMatch(/Failure 6.*Failure 2\.\s+Show more$/s);
  await getButton(page, 'Show more').click();
  await expectVisibleText(getRegion(page, 'Postmortems')).toMatch(/Failure 6.*Failure 0\.$/s);
});

test('without a social agent, the page has no link to one and does not load its script', async () => {
  const { page, bare } = await startPageFixture();
  const listResourceUrls = () =>
    page.evaluate(() =>
      performance
        .getEntriesByType('resource')
        .map(({ name }) => name)
        .join(),
    );
  await expect.poll(listResourceUrls).toContain('/api/plugins');
  expect(await listResourceUrls()).not.toContain('social-page');
  expect(await page.getByRole('navigation').innerText()).not.toContain('in public');
  await page.goto(`${bare.url}/social/magent`);
  await expectVisibleText(page.getByRole('main')).toContain('No such social agent');
  expect(await listResourceUrls()).toContain('social-page');
});

test('the page shows a maintenance error until it clears', async () => {
  const { muse, open: openPage } = await startSocialPage();
  const page = await openPage(undefined, '/social/muse', phoneDevice);
  const { apiKey } = muse.moltbook;
  muse.moltbook.apiKey = 'another';
  await muse.advanceTime(0);
  await expectVisibleText(getRegion(page, 'Standing')).toContain('Moltbook refused');
  muse.moltbook.apiKey = apiKey;
  await muse.advanceTime(0);
  await expectVisibleText(getRegion(page, 'Standing')).not.toContain('Moltbook refused');
});
