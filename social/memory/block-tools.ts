import { z } from 'zod';
import { MagentaError } from '../../protocol/errors.ts';
import type { PluginStateReader } from '../../protocol/plugin/plugin.ts';
import { type Block, type BlockVersion, memoryLimits } from '../../protocol/social/memory-api.ts';
import { formatIsoTime } from '../time.ts';
import { defineTool, type ToolContext } from '../tool.ts';
import { getBlock, listBlocks, listBlockVersions, writeBlockVersion } from './blocks.ts';
import { applyEdit, Edit } from './edits.ts';
import { countCharacters, foldText, splitLines } from './text.ts';
import { writeMemory } from './write-memory.ts';

const block_label = z.string().max(100);
const version = z.number().int();

const describeBlock = ({ label, version, content }: BlockVersion) => ({
  block_label: label,
  version,
  lines: splitLines(content).length,
  characters: countCharacters(content),
  limit: memoryLimits.blockCharacters,
});

const numberLines = (content: string, isIncluded = (_line: string) => true): string[] =>
  splitLines(content).flatMap((line, index) => (isIncluded(line) ? [`${index + 1}: ${line}`] : []));

function getBlockVersion(state: PluginStateReader, { label }: Block, requestedVersion: number): BlockVersion {
  const history = listBlockVersions(state, label);
  const match = history.find(({ version }) => version === requestedVersion);
  if (match) return match;
  const versionList = history.map(({ version }) => version).join(', ');
  throw new MagentaError('not_found', `Version not found. The versions of ${label} are: ${versionList || 'none'}.`);
}

const reviseBlock = (
  call: ToolContext,
  label: string,
  buildContent: (block: Block, state: PluginStateReader) => string,
) =>
  writeMemory(call, (tx) => {
    const block = getBlock(tx, label);
    const updated = writeBlockVersion(tx, block, {
      content: buildContent(block, tx),
      at: call.clock.now(),
      by: call.agent,
    });
    return { ...describeBlock(updated), ...(updated.version === block.version && { unchanged: true }) };
  });

export const blockTools = {
  list_core_blocks: defineTool({
    description: 'Your core memory blocks, which every run is shown, with their purposes and sizes.',
    hats: 'all',
    input: z.strictObject({}),
    run: (_, { state }) => ({
      blocks: listBlocks(state).map((block) => ({ ...describeBlock(block), purpose: block.purpose })),
    }),
  }),
  view_core_block: defineTool({
    description: 'One core block, with numbered lines.',
    hats: 'all',
    input: z.strictObject({ block_label, version: version.nullish().describe('By default the newest.') }),
    run({ block_label, version }, { state }) {
      const block = getBlock(state, block_label);
      const selected = version ? getBlockVersion(state, block, version) : block;
      return { ...describeBlock(selected), content: numberLines(selected.content) };
    },
  }),
  find_in_block: defineTool({
    description: 'The numbered lines of a core block that hold a text, whatever its case.',
    hats: 'all',
    input: z.strictObject({
      block_label,
      pattern: z.string().min(1).max(memoryLimits.queryCharacters).describe('Plain text, not a regular expression.'),
    }),
    run: ({ block_label, pattern }, { state }) => ({
      matches: numberLines(getBlock(state, block_label).content, (line) => foldText(line).includes(foldText(pattern))),
    }),
  }),
  edit_core_block: defineTool({
    description: 'Change a core block. Keep it to durable facts and preferences: details go to archival memory.',
    hats: ['maintenance'],
    input: z.strictObject({ block_label, ...Edit.shape }),
    run: ({ block_label, ...edit }, call) => reviseBlock(call, block_label, ({ content }) => applyEdit(content, edit)),
  }),
  core_memory_history: defineTool({
    description: `The last ${memoryLimits.versions} versions of a core block, newest first.`,
    hats: ['maintenance'],
    input: z.strictObject({ block_label }),
    run: ({ block_label }, { state }) => ({
      versions: listBlockVersions(state, getBlock(state, block_label).label).map(({ version, at, by, content }) => ({
        version,
        at: formatIsoTime(at),
        by,
        characters: countCharacters(content),
      })),
    }),
  }),
  core_memory_restore: defineTool({
    description: 'Make an earlier version of a core block the newest.',
    hats: ['maintenance'],
    input: z.strictObject({ block_label, version }),
    run: ({ block_label, version }, call) =>
      reviseBlock(call, block_label, (block, state) => getBlockVersion(state, block, version).content),
  }),
};
