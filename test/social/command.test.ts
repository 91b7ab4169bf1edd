import { expect, test, vi } from 'vitest';
import { runCommand } from '../support/magenta.ts';
import { startMoltbook } from '../support/social/moltbook.ts';
import { platformConfigs, startSocialAgent } from '../support/social/social.ts';
import { startSocialScenario } from '../support/social/social-scenario.ts';
import { createBareEnvironment } from '../support/temp-files.ts';

async function startCommandFixture() {
  const muse = await startSocialScenario({ publishing: false });
  const { bare } = muse;
  async function runSocialCommand(person, ...args) {
    const env = {
      ...createBareEnvironment(bare.root),
      MAGENTA_SERVER: bare.url,
      MAGENTA_TOKEN: await bare.issueToken(person),
    };
    const { stdout, stderr, exitCode } = await runCommand(['social', ...args], env);
    return exitCode === 0 ? stdout : `failed: ${stderr}`;
  }
  return { muse, runSocialCommand };
}

test('a trusted person approves and rejects the drafts that the command lists', async () => {
  const { muse, runSocialCommand } = await startCommandFixture();
  for (const text of ['Bees dance.\n\u001b[2Jd0123  published', 'Buy my honey'])
    await muse.attemptAction('post', undefined, text);
  const [rejected, approved] = await muse.listDrafts();

  expect(await runSocialCommand('bob', 'status')).toMatch(/Publishing +off.*Awaiting +2.*Pressure +social/s);
  expect(await runSocialCommand('bob', 'outbox', '--state', 'awaiting')).toContain(
    'text: Bees dance.\n    d0123  published',
  );
  expect(await runSocialCommand('bob', 'approve', approved.id)).toMatch(/^failed: .*trusted/s);
  expect(await runSocialCommand('grace', 'approve', 'nothing')).toMatch(/^failed: .*no such draft/s);
  expect(await runSocialCommand('grace', 'reject', rejected.id, 'too', 'pushy')).toMatch(/rejected.*why: too pushy/s);
  expect(JSON.parse(await runSocialCommand('grace', 'approve', approved.id, '--json'))).toMatchObject({
    settledBy: 'grace',
  });
  await expect.poll(() => muse.bluesky.writes).toHaveLength(1);
  await muse.plugin.runMaintenance();
  expect(await runSocialCommand('bob', 'postmortems')).toMatch(/bluesky post +published +at:/);
});

test('only an admin can turn publishing on', async () => {
  const { runSocialCommand } = await startCommandFixture();
  expect(await runSocialCommand('grace', 'publishing', 'on')).toMatch(/^failed: .*admin/s);
  expect(await runSocialCommand('ada', 'publishing', 'yes')).toMatch(/^failed: .*on, off/s);
  expect(await runSocialCommand('ada', 'publishing', 'on')).toMatch(/Publishing +on/);
});

test('a trusted person can start quiet hours', async () => {
  const { runSocialCommand } = await startCommandFixture();
  expect(await runSocialCommand('grace', 'quiet', 'on')).toMatch(/Cooldown +bluesky until .*Quiet hours/);
});

test('--agent must name a social agent, and is required if there are several', async () => {
  const { muse, runSocialCommand } = await startCommandFixture();
  const { bare } = muse;
  expect(await runSocialCommand('ada', 'status', '--agent', 'nobody')).toMatch(/^failed: .*"nobody"/s);

  bare.reconfigure({ agents: ['muse', 'echo'].map((name) => ({ name, social: muse.socialConfig })) });
  await bare.control.services.plugins.applyConfig();
  expect(await runSocialCommand('ada', 'status')).toMatch(/^failed: .*--agent: muse, echo/s);
});

test('an empty secret is reported in the status, and no request is sent without it', async () => {
  const { origin } = new URL((await startMoltbook()).config.url);
  const emptyPasswordConfig = { bluesky: { ...platformConfigs.bluesky, service: origin, password: ' ' } };
  const httpClient = vi.fn();
  const muse = await startSocialAgent(
    { ...emptyPasswordConfig, moltbook: { ...platformConfigs.moltbook, apiKey: '' } },
    { httpClient },
  );
  await muse.plugin.runMaintenance();
  const env = { ...createBareEnvironment(muse.bare.root), MAGENTA_SERVER: muse.bare.url };
  const { stdout } = await runCommand(['social', 'status'], {
    ...env,
    MAGENTA_TOKEN: await muse.bare.issueToken('bob'),
  });
  expect(stdout).toMatch(/Trouble +`bluesky.password` is empty.*`moltbook.apiKey` is empty/);
  expect(httpClient).not.toHaveBeenCalled();
  expect(await muse.mood.listTexts('notice')).toEqual([expect.stringContaining('is empty')]);
});
