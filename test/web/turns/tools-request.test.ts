import { expect, test } from 'vitest';
import { expectVisibleText } from '../../support/browser.ts';
import { getButton } from '../locators.ts';
import { appendEvent, auditAllViewports, startPageFixture } from '../page-fixture.ts';

test('a trusted person approves a request for full tools', async () => {
  const { bare, page, openMoodAs, mood } = await startPageFixture();
  const [runner, bob] = [await bare.connectRunner(), await openMoodAs('bob')];
  await mood.say('@magent fix the build', await bare.signInAs('bob'));
  const job = await runner.waitForJob(0);
  await appendEvent(bare, mood, {
    kind: 'tools_requested',
    author: 'magent',
    turn: job.turn,
    text: 'Run `npm test`, and [fix](x) it.',
  });
  await runner.end(job);
  const getRequestCard = (scope) => scope.getByRole('region', { name: 'magent asks for full tools' });
  await expectVisibleText(getRequestCard(bob)).toMatch(
    /Run `npm test`, and \[fix\]\(x\) it\.\s+A trusted person can approve/,
  );
  await auditAllViewports(page, 'request');
  await getButton(getRequestCard(page), 'Approve').click();
  await expectVisibleText(getRequestCard(bob)).toContain('approved by ada');
  expect((await runner.waitForJob(1)).tier).toBe('full');
});
