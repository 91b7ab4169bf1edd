// Regenerates docs/screenshot.png from a real server, repo and turn, with the scripted model:
//   npm test -- --config test/web/screenshot.config.ts
import { join } from 'node:path';
import { test } from 'vitest';
import { expectVisibleText, getActivityLine, getTimeline, postMessage, startBrowser } from '../support/browser.ts';
import { createRemote } from '../support/git.ts';
import { startMagenta } from '../support/magenta.ts';
import { createStepScript } from '../support/model.ts';

const buildBashCall = (command) => ({ tool: 'Bash', input: { command } });
const [buggyLine, fixedLine] = ['floor', 'round'].map((method) => `  return Math.${method}(price * 100);`);

test('take the screenshot', { timeout: 240_000 }, async () => {
  const [magenta, browser] = await Promise.all([
    startMagenta({
      config: { agents: [{ name: 'magent', git: { name: 'magent', email: 'magent@example.org' } }] },
    }),
    startBrowser(),
  ]);
  const { owner } = magenta;
  const grace = await magenta.signInAs('grace');
  for (const title of ['Docs site', 'Release 2.4', 'On-call']) await owner.createMood(title);
  await grace.say('release-2-4', 'The notes are drafted.');
  await grace.say('on-call', '@ada can you take Friday?');
  const billing = await magenta.createMood('Billing');
  const remote = await createRemote(magenta.root, 'shop', {
    'total.js': `function cents(price) {\n${buggyLine}\n}\n\nmodule.exports = { cents };\n`,
  });
  await owner.addRepo(billing.slug, { url: remote.bare });
  await billing.openThread('VAT on refunds');
  const thread = await billing.openThread('The missing cent');
  const { path } = await owner.worktree(thread.slug);
  const file_path = join(path, 'total.js');

  const page = await browser.signIn(await magenta.createSignInLink('ada'), {
    viewport: { width: 1440, height: 838 },
    deviceScaleFactor: 2,
  });
  await page.getByRole('link', { name: 'The missing cent' }).click();
  await page.getByRole('button', { name: 'Work' }).click();

  magenta.model.script = createStepScript(
    [{ thinking: 'One cent short suggests that a float is being cut off.' }, { tool: 'Read', input: { file_path } }],
    { tool: 'Edit', input: { file_path, old_string: buggyLine, new_string: fixedLine } },
    buildBashCall(`git -C threads/the-missing-cent/shop commit -qam 'Round prices'`),
    'Fixed. As a float the product falls just short, and we cut it off. It now **rounds**.\n\n' +
      '```js\nMath.round(19.99 * 100); // 1999, from 1998.9999999999998\n```',
  );
  await grace.say(thread.slug, 'A €19.99 order was invoiced as €19.98. Only some prices do it.');
  await postMessage(page, '@magent can you find the missing cent?');
  await getTimeline(page).getByText('Worked').waitFor();
  await grace.react((await thread.events('message')).at(-1).id, '🎉', true);

  const loopSource = `for (let n = 0; n <= 100_000; n++) {\n  assert.equal(cents(n / 100), n);\n}\n`;
  const content = `const assert = require('node:assert');\nconst { cents } = require('./total.js');\n\n${loopSource}`;
  magenta.model.script = createStepScript(
    { tool: 'Write', input: { file_path: join(path, 'total.test.js'), content } },
    buildBashCall('tail -f /dev/null'),
  );
  await grace.say(thread.slug, 'Nice. @magent now check every price up to €1,000.');
  await expectVisibleText(getActivityLine(page)).toContain('running a command');
  await expectVisibleText(page.getByRole('region', { name: 'Work' })).toContain('assert.equal');
  await getTimeline(page).getByText('Worked').click();
  await page.locator('.hljs-number').first().waitFor();
  await getTimeline(page).evaluate((region) => region.scrollTo(0, region.scrollHeight));
  await page.getByRole('button', { name: 'Latest' }).waitFor({ state: 'detached' });
  await page.getByRole('heading', { level: 1 }).click();
  await page.screenshot({ path: 'docs/screenshot.png', animations: 'disabled' });
});
