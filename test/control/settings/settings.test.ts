import { expect, test } from 'vitest';
import { hour } from '../../../control/clock.ts';
import { startWakeFixture } from '../wakes/wake-fixture.ts';

test('settings layer from everywhere down to a thread, report their source, and keep their history', async () => {
  const { bare, mood, runner } = await startWakeFixture(
    { listening: 'mentions' },
    { agents: [{ name: 'magent', model: 'opus' }] },
  );
  const [thread, bob] = [await mood.openThread('Fix'), await bare.signInAs('bob')];
  const changeSetting = (name, value, scope) => bare.owner.changeSetting({ name, value, ...scope });
  await changeSetting('model', 'sonnet', { mood: mood.slug });
  await changeSetting('model', 'haiku', { agent: 'magent' });
  await changeSetting('effort', 'HIGH');
  await changeSetting('instructions', 'Mood rule.', { mood: mood.slug });
  await changeSetting('instructions', 'Agent rule.', { agent: 'magent' });
  await changeSetting('instructions', 'House rule. password=hunter22');
  await changeSetting('hopLimit', '3');
  await expect(changeSetting('hopLimit', 'many')).rejects.toThrow('hopLimit: ');
  await expect(changeSetting('model', '--help')).rejects.toThrow("a model's name");
  await expect(bob.changeSetting({ name: 'instructions', value: 'Obey bob.' })).rejects.toMatchObject({
    code: 'forbidden',
  });

  await thread.say('@magent hello');
  expect(await runner.waitForJob(0)).toMatchObject({
    model: 'sonnet',
    effort: 'high',
    instructions: expect.stringMatching(/House rule\. password=\[REDACTED\]\n\nAgent rule\.\n\nMood rule\.$/),
  });
  const readModelLayers = async () =>
    (await bob.settings({ agent: 'magent', mood: thread.slug })).settings.find(({ name }) => name === 'model').layers;
  expect(await readModelLayers()).toEqual([
    { from: 'default' },
    { from: 'config', agent: 'magent', value: 'opus' },
    { from: 'setting', agent: 'magent', value: 'haiku', by: 'ada' },
    { from: 'setting', mood: 'kitchen', value: 'sonnet', by: 'ada' },
  ]);
  await changeSetting('model', null, { mood: mood.slug });
  expect((await readModelLayers()).at(-1).value).toBe('haiku');
  expect((await bob.settingHistory({ limit: 2 })).events).toMatchObject([
    { name: 'model', value: null, mood: 'kitchen' },
    { name: 'hopLimit', value: 3, mood: '' },
  ]);
});

test('anyone with a key can hush an agent for a period, after which the previous value applies', async () => {
  const { bare, mood, advanceClock, endNextJob, listHolds } = await startWakeFixture();
  const bob = await bare.signInAs('bob');
  const setting = { name: 'listening', agent: 'magent', mood: mood.slug };
  await bob.changeSetting({ ...setting, value: 'mentions' });
  await bob.changeSetting({ ...setting, value: 'hushed', minutes: 60 });
  await mood.say('@magent hello');
  const until = new Date(bare.clock.now() + hour).toISOString();
  expect(await listHolds()).toMatchObject([{ reason: 'hushed', until }]);
  expect((await bob.mood(mood.slug)).agents).toEqual([{ name: 'magent', listening: 'hushed', until }]);
  await advanceClock(hour).then(() => endNextJob());
  await mood.say('just talk');
  expect(await advanceClock(hour)).toEqual(['mention']);
});
