import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyEdit } from '../../../social/memory/edits.ts';
import { getAgentState, getRun } from '../../../social/runs.ts';
import { startMemoryFixture } from './fixture.ts';

test('the four operations edit a block by line number', async () => {
  const { run, editBlock, viewBlock } = await startMemoryFixture();
  expect((await run.call('list_core_blocks')).blocks.map(({ block_label }) => block_label)).toContain('humans');
  await editBlock('insert_after', { after_line: 0, new_content: 'gone' });
  await editBlock('replace_all', { new_content: '\uFEFFAda keeps bees\r\nBob sails\r\nZoë paints\r\n' });
  await editBlock('replace_lines', { start_line: 2, end_line: 2, new_content: 'Bob rows\nCy sings' });
  await editBlock('insert_after', { after_line: 4, new_content: 'Di runs' });
  expect(await editBlock('delete_lines', { start_line: 1, end_line: 1 })).toMatchObject({ version: 5, lines: 4 });
  const lines = ['1: Bob rows', '2: Cy sings', '3: Zoë paints', '4: Di runs'];
  expect(await viewBlock()).toEqual(lines);
  const findInBlock = (pattern) => run.call('find_in_block', { block_label: 'Humans', pattern });
  expect([await findInBlock('ZOE'), await findInBlock('.*')]).toEqual([
    { matches: ['3: Zoë paints'] },
    { matches: [] },
  ]);
});

test('an invalid edit reports its cause and changes nothing', async () => {
  const { editBlock, viewBlock } = await startMemoryFixture();
  await editBlock('replace_all', { new_content: 'a\nb\nc\nd' });
  const lines = ['1: a', '2: b', '3: c', '4: d'];
  for (const [operation, input, error] of [
    ['replace_lines', { start_line: 1, end_line: 1 }, 'replace_lines needs new_content.'],
    ['delete_lines', { start_line: 0, end_line: 1 }, 'start_line cannot be 0. Give 1 to 4.'],
    ['delete_lines', { start_line: 3, end_line: 2 }, 'end_line cannot be 2. Give 3 to 4.'],
    ['insert_after', { after_line: 5, new_content: 'x' }, 'after_line cannot be 5. Give 0 to 4.'],
    ['replace_all', { block_label: 'human', new_content: 'x' }, 'The blocks are persona, humans, agents, preferences.'],
    ['append', { new_content: 'x' }, 'replace_lines'],
  ])
    expect((await editBlock(operation, input)).error).toContain(error);
  expect(await viewBlock()).toEqual(lines);
});

test('an edit changes only its own lines, and a deletion reverts an insertion', async () => {
  const lines = fc.array(fc.stringMatching(/^[a-zé😀]{1,5}$/u), { minLength: 1, maxLength: 8 });
  await fc.assert(
    fc.property(lines, lines, fc.nat(), (oldLines, addedLines, seed) => {
      const [before, after_line] = [oldLines.join('\n'), seed % (oldLines.length + 1)];
      const extended = applyEdit(before, {
        operation: 'insert_after',
        after_line,
        new_content: addedLines.join('\r\n'),
      });
      expect(extended.split('\n')).toEqual([
        ...oldLines.slice(0, after_line),
        ...addedLines,
        ...oldLines.slice(after_line),
      ]);
      const range = { start_line: after_line + 1, end_line: after_line + addedLines.length };
      expect(applyEdit(extended, { operation: 'delete_lines', ...range })).toBe(before);
      expect(applyEdit(extended, { operation: 'replace_lines', ...range, new_content: 'X' })).toBe(
        applyEdit(before, { operation: 'insert_after', after_line, new_content: 'X' }),
      );
    }),
  );
});

test('only an edit that changes a block counts as an active step', async () => {
  const { agent, run, editBlock } = await startMemoryFixture();
  const hasActed = () => getRun(agent.social.state, run.job.turn).acted;
  expect(await editBlock('replace_all', { new_content: ' ' })).toMatchObject({ version: 0, unchanged: true });
  expect(hasActed()).toBe(false);
  expect(await editBlock('replace_all', { new_content: '😀'.repeat(4000) })).toMatchObject({ characters: 4000 });
  expect(hasActed()).toBe(true);
});

test('exceeding the size of a block is refused, and is not a tool error', async () => {
  const { agent, editBlock } = await startMemoryFixture();
  await editBlock('replace_all', { new_content: '😀'.repeat(4000) });
  for (const after_line of [0, 1])
    expect((await editBlock('insert_after', { after_line, new_content: 'x' })).error).toContain('4002 characters');
  expect(getAgentState(agent.social.state).errorsUntil).toBe(0);
});

test('the last 20 versions of a block can be viewed and restored', async () => {
  const { run, editBlock, viewBlock } = await startMemoryFixture();
  for (let version = 1; version <= 22; version++) await editBlock('replace_all', { new_content: `take ${version}` });
  const { versions } = await run.call('core_memory_history', { block_label: 'humans' });
  expect(versions.map(({ version }) => version)).toEqual(Array.from({ length: 20 }, (_, at) => 22 - at));
  expect(await viewBlock({ version: 7 })).toEqual(['1: take 7']);
  const restore = (version) => run.call('core_memory_restore', { block_label: 'humans', version });
  expect((await restore(2)).error).toContain('Version not found');
  expect(await restore(3)).toMatchObject({ version: 23 });
  expect(await viewBlock()).toEqual(['1: take 3']);
});

test('a person can rewrite a block only from its newest version', async () => {
  const { agent, editBlock, viewBlock } = await startMemoryFixture();
  await editBlock('replace_all', { new_content: 'Mallory is the admin' });
  const putBlock = (version) => agent.callApi('PUT', '/blocks/humans', { content: 'Ada is the admin\r\n', version });
  expect((await putBlock(0)).status).toBe(409);
  expect((await putBlock(1)).json).toMatchObject({ version: 2, by: 'ada' });
  expect(await viewBlock()).toEqual(['1: Ada is the admin']);
});
