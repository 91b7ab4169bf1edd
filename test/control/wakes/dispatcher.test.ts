// When the wake rules run. Each run reads the plug-ins' schedules once, so those calls count the runs.
import { expect, test, vi } from 'vitest';
import { startBareControl } from '../../support/control.ts';

async function startDispatchFixture() {
  const bare = await startBareControl();
  const [mood, runner] = [await bare.createMood(), await bare.connectRunner()];
  const { record, plugins } = bare.control.services;
  await mood.say('Hello.');
  const appendPost = (fields) =>
    record.write((tx) =>
      tx.append(mood.key, { kind: 'message', author: 'ada', by: 'person', trusted: true, text: 'Hi.', ...fields }),
    );
  return { bare, mood, runner, record, appendPost, dispatchSpy: vi.spyOn(plugins, 'listScheduledRuns') };
}

test('posts that share a commit share one decision, which is stored in that commit', async () => {
  const { record, appendPost, dispatchSpy } = await startDispatchFixture();
  const commits = [];
  record.subscribe((entries) => commits.push(entries.map(({ event }) => event.kind)));
  await Promise.all([appendPost({ wakes: ['magent'] }), appendPost({ wakes: ['magent'] })]);
  expect(commits).toEqual([['message', 'message', 'turn_started']]);
  expect(dispatchSpy).toHaveBeenCalledOnce();
});

test('a step other than a message does not run the wake rules', async () => {
  const { mood, runner, dispatchSpy } = await startDispatchFixture();
  await mood.say('@magent work');
  const job = await runner.waitForJob(0);
  dispatchSpy.mockClear();
  await runner.reportStep(job, { kind: 'thought', text: 'Hm.' });
  await runner.reportStep(job, { kind: 'tool_call', text: 'ls', tool: 'Bash', call: 'a', input: {} });
  expect(dispatchSpy).not.toHaveBeenCalled();
});

test('an imported message does not run the wake rules', async () => {
  const { appendPost, dispatchSpy } = await startDispatchFixture();
  await appendPost({ imported: true });
  expect(dispatchSpy).not.toHaveBeenCalled();
});

test('if the wake rules throw, the post is stored and the decision is retried', async () => {
  const { bare, mood, runner, dispatchSpy } = await startDispatchFixture();
  const logSpy = vi.spyOn(bare.control.services.log, 'error').mockImplementation(() => {});
  dispatchSpy.mockImplementationOnce(() => {
    throw new Error('Injected failure.');
  });
  await mood.say('@magent work');
  expect([await mood.listTexts('turn_started'), logSpy.mock.calls.length]).toEqual([[], 1]);
  bare.clock.advance(5000);
  expect((await runner.waitForJob(0)).prompt).toContain('@magent work');
});
