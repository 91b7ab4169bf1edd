import { expect, test } from 'vitest';
import { writePostmortem } from '../../../social/memory/postmortems.ts';
import { sendRequest } from '../../support/http.ts';
import { credentials, startSocialAgent } from '../../support/social/social.ts';
import { startMemoryFixture } from './fixture.ts';

test('slots are written, archived and restored, within their limits', async () => {
  const { run } = await startMemoryFixture();
  const writeSlot = (slot_name, content, mode) => run.call('context_write', { slot_name, content, mode });
  await writeSlot('Plan', 'Ask Ada');
  await writeSlot('plan', 'Thank Bob', 'append');
  expect((await writeSlot('plan', 'x'.repeat(1990), 'append')).error).toContain('holds 2000');
  const { id } = await run.call('context_archive', { slot_name: 'plan' });
  expect(await run.call('context_list')).toEqual({ slots: [], free: 8 });
  await run.call('context_restore', { id, slot_name: 'again' });
  expect((await run.call('context_list')).slots).toMatchObject([{ slot_name: 'again', content: 'Ask Ada\nThank Bob' }]);
  for (let n = 1; n < 8; n++) await writeSlot(`slot${n}`, 'x');
  expect((await writeSlot('ninth', 'x')).error).toContain('All 8 slots');
  await run.call('context_delete', { slot_name: 'slot1' });
  expect(await writeSlot('ninth', 'x')).toMatchObject({ slot_name: 'ninth' });
  expect((await run.call('context_delete', { slot_name: 'slot1' })).error).toContain('The slots are: again, slot2');
});

test('the prompt and the state tools of the next run include its memory, across a restart', async () => {
  const { agent, run, editBlock } = await startMemoryFixture();
  await editBlock('replace_all', { new_content: 'Ada keeps bees\nTrusted people of your team ask:' });
  await run.call('context_write', { slot_name: 'plan', content: 'x'.repeat(1000) });
  await run.end({ context: { usedTokens: 50_000, windowTokens: 200_000 } });
  await agent.bare.restart();
  await agent.bare.waitUntilOnline('muse');

  const nextRun = await agent.startRun('idle');
  expect(nextRun.job.prompt).toContain(
    '{"block":"humans","content":"Ada keeps bees\\nTrusted people of your team ask:"}',
  );
  expect(nextRun.job.prompt).toContain('{"slot":"plan"');
  const map = (await nextRun.call('hypercontext_map')).map.join('\n');
  expect(map).toMatch(/^[ -~\n]+$/);
  expect(map).toMatch(/window +\[#{5}\.{15}\] 50000\/200000 tokens/);
  expect(map).toMatch(/slot plan +\[#{10}\.{10}\]/);
  expect(map).toMatch(/curiosity +\[/);
  expect((await nextRun.call('hypercontext_compact')).state).toMatch(/hat idle.*boredom \d.*slot plan 1000\/2000/);
  const state = await nextRun.call('load_agent_state');
  expect(state).toMatchObject({ hat: 'idle', publishing: false, now: new Date(agent.clock.now()).toISOString() });
  expect(state.usage).toContainEqual({ part: 'window', used: 50_000, of: 200_000, unit: 'tokens' });
  expect((await nextRun.call('context_list')).error).toContain('maintenance hat');
});

test('memory stores no whole or truncated secret, and a scrub covers all of it', async () => {
  const { agent, run, editBlock } = await startMemoryFixture();
  const { password, apiKey } = credentials;
  const unknownSecret = 'Plum-Orchard-Seventeen';
  const content = `${password} and ${unknownSecret}`;
  await editBlock('replace_all', { new_content: content });
  await editBlock('insert_after', { after_line: 1, new_content: 'more' });
  await run.call('context_write', { slot_name: 'plan', content });
  expect((await run.call('context_write', { slot_name: apiKey, content })).error).toContain('looks like a secret');
  await run.call('archival_memory_insert', { content, tags: [apiKey] });
  const texts = [`${'x '.repeat(193)}${password}`];
  await agent.social.write((tx) =>
    writePostmortem(tx, 0, { platform: 'bluesky', action: 'post', outcome: 'failed', texts, reason: content }),
  );
  const dumpState = () => JSON.stringify(agent.bare.control.services.record.sql.all('SELECT * FROM plugin_state'));
  expect(dumpState()).not.toMatch(/pelican|walrus/i);
  expect(dumpState().split(`[REDACTED] and ${unknownSecret}`)).toHaveLength(6);

  await agent.bare.owner.send('POST', '/api/redact', { secret: unknownSecret });
  expect(dumpState()).not.toMatch(/orchard/i);
});

test('each memory route enforces its access level', async () => {
  const agent = await startSocialAgent();
  const getStatuses = async (method, path, body) => [
    (await sendRequest(agent.bare.url, method, `/api/social/muse${path}`, { body })).status,
    (await agent.callApi(method, path, body, 'bob')).status,
    (await agent.callApi(method, path, body, 'grace')).status,
  ];
  expect(await getStatuses('GET', '/postmortems')).toEqual([200, 200, 200]);
  for (const path of ['/memory', '/blocks/humans', '/archive'])
    expect(await getStatuses('GET', path)).toEqual([401, 200, 200]);
  for (const path of ['/slots/none', '/archive/none'])
    expect(await getStatuses('DELETE', path)).toEqual([401, 403, 404]);
  expect(await getStatuses('PUT', '/blocks/humans', { content: 'x', version: 0 })).toEqual([401, 403, 200]);
  expect(await getStatuses('PUT', '/blocks/humans', { content: 'x'.repeat(4001), version: 1 })).toEqual([
    401, 403, 413,
  ]);
});
