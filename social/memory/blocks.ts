// Core memory: a fixed set of blocks that are included whole in every prompt. A block's content is its newest version.
import { MagentaError } from '../../protocol/errors.ts';
import type { PluginStateReader, PluginTransaction } from '../../protocol/plugin/plugin.ts';
import { type Block, BlockVersion, memoryLimits } from '../../protocol/social/memory-api.ts';
import { defineCollection } from '../context.ts';
import { normalizeText, requireWithinLimit } from './text.ts';

const blockPurposes = new Map([
  ['persona', 'Voice, interests and aims.'],
  ['humans', 'Durable facts about people.'],
  ['agents', 'Durable facts about other agents.'],
  ['preferences', 'Standing preferences, and lessons learned.'],
]);

export const blockVersions = defineCollection({
  name: 'block_versions',
  schema: BlockVersion,
  tag: ({ label }) => label,
});

export function getBlock(state: PluginStateReader, requestedLabel: string): Block {
  const label = requestedLabel.trim().toLowerCase();
  const purpose = blockPurposes.get(label);
  if (!purpose)
    throw new MagentaError('not_found', `Block not found. The blocks are ${[...blockPurposes.keys()].join(', ')}.`);
  const [newest = { label, version: 0, content: '', at: 0, by: '' }] = listBlockVersions(state, label);
  return { ...newest, purpose };
}

export const listBlocks = (state: PluginStateReader): Block[] =>
  [...blockPurposes.keys()].map((label) => getBlock(state, label));

/** Sorts by descending `version`, not by time, because the clock may have been set back between two versions. */
export const listBlockVersions = (state: PluginStateReader, label: string): BlockVersion[] =>
  state.list(blockVersions, { tags: [label] }).sort((left, right) => right.version - left.version);

/** Stores `next` as the version after `block`. Returns `block` if the content is unchanged. */
export function writeBlockVersion(
  tx: PluginTransaction,
  block: Block,
  next: Pick<BlockVersion, 'content' | 'at' | 'by'>,
): BlockVersion {
  const { label } = block;
  const content = normalizeText(next.content);
  if (content === block.content) return block;
  const version = block.version + 1;
  const stored = tx.put(blockVersions, `${label}/${version}`, { ...next, label, version, content });
  const advice = 'Shorten it, or move details to archival memory.';
  requireWithinLimit(`The block ${label}`, stored.content, memoryLimits.blockCharacters, advice);
  tx.remove(blockVersions, `${label}/${version - memoryLimits.versions}`);
  return stored;
}
