import { expect, test } from 'vitest';
import { expectVisibleText } from '../../support/browser.ts';
import { getButton } from '../locators.ts';
import { auditAllViewports, startPageFixture } from '../page-fixture.ts';

test("a setting's source, overrides and history reflect the changes at each scope", async () => {
  const { bare, page, openMoodAs, slug } = await startPageFixture({
    config: { agents: [{ name: 'magent', model: 'opus' }] },
  });
  await bare.owner.changeSetting({ name: 'instructions', value: 'Answer in <b>English</b>.' });
  await bare.owner.changeSetting({ name: 'mentionUsdPerDay', value: 5, mood: slug });
  await page.getByRole('button', { name: /^magent: / }).click();
  await page.getByRole('link', { name: 'Its settings here' }).click();
  const getSettingForm = (name, scope = page) => scope.getByRole('form', { name, exact: true });
  const modelInput = getSettingForm('Model').getByRole('textbox');
  await expectVisibleText(getSettingForm('Model')).toContain('from magenta.yaml, for magent');
  await expectVisibleText(getSettingForm('Dollars a day for mentions')).toContain(
    'set in Kitchen by ada within 50 (the default)',
  );

  await modelInput.fill('--help');
  await modelInput.press('Enter');
  await expectVisibleText(getSettingForm('Model').getByRole('alert')).toContain("expected a model's name");
  await modelInput.fill('haiku');
  await modelInput.press('Enter');
  await expectVisibleText(getSettingForm('Model')).toContain('set for magent in Kitchen by ada in place of opus');
  await getSettingForm('Pass full tools on').getByRole('combobox').selectOption('on');
  await getButton(page, 'Save Pass full tools on').click();
  await page.getByLabel('Instructions for magent in Kitchen').fill('Be brief.');
  await getButton(page, 'Save Instructions').click();
  await getButton(page, 'Remove Instructions').waitFor();
  const { settings } = await bare.owner.settings({ agent: 'magent', mood: slug });
  expect(Object.fromEntries(settings.map(({ name, layers }) => [name, layers.at(-1).value]))).toMatchObject({
    model: 'haiku',
    passTier: true,
    instructions: 'Be brief.',
  });
  await page.getByRole('link', { name: 'Agents' }).scrollIntoViewIfNeeded();
  await auditAllViewports(page, 'settings');

  const bob = await openMoodAs('bob');
  await bob.goto(page.url());
  await expectVisibleText(bob.getByRole('region', { name: 'Instructions' })).toMatch(
    /everywhere.*<b>English<\/b>.*Be brief/s,
  );
  expect(
    await bob
      .locator('form :is(input, select, textarea, button)')
      .evaluateAll((elements) => elements.map(({ id }) => id)),
  ).toEqual(['setting-listening']);
  await getButton(page, 'Remove Model').click();
  await expect.poll(() => modelInput.inputValue()).toBe('opus');
  await expectVisibleText(getSettingForm('Model', bob).getByRole('status')).toBe('opus');

  await modelInput.fill('typed for the Mood');
  await page.getByRole('combobox', { name: 'Mood', exact: true }).selectOption('In all Moods');
  await expect.poll(() => modelInput.inputValue()).toBe('opus');
  await expectVisibleText(getSettingForm('Dollars a day for mentions')).toMatch(
    /the default\s+Also set: 5 in Kitchen$/m,
  );
  await page.getByRole('combobox', { name: 'Agent', exact: true }).selectOption('For all agents');
  await expectVisibleText(getSettingForm('Model')).toMatch(/Also set: opus for magent$/m);
  const budgetInput = getSettingForm('Dollars a day, unasked').getByRole('textbox');
  await budgetInput.fill('$5');
  await budgetInput.press('Enter');
  await expectVisibleText(page.getByRole('alert')).toBe('Not saved: expected a number from 0 to 100000, such as 10.');
  await page.getByRole('link', { name: 'on for magent in Kitchen' }).click();
  await expectVisibleText(getSettingForm('Pass full tools on')).toContain('set for magent in Kitchen by ada');
  expect(await page.getByText('Also set').count()).toBe(0);
  await page.getByRole('link', { name: 'History' }).click();
  await expectVisibleText(page.getByRole('list', { name: 'Changes' })).toMatch(
    /ada removed what was set as “Model” for magent in Kitchen.*set “Model” to haiku.*instructions everywhere/s,
  );
  await auditAllViewports(page, 'history');
});
