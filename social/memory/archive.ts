// Archival memory: passages that are not in the prompt, and that a run finds by searching.
import { randomBytes } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { MagentaError } from '../../protocol/errors.ts';
import type { Collection, PluginStateReader, PluginTransaction } from '../../protocol/plugin/plugin.ts';
import { memoryLimits, Passage } from '../../protocol/social/memory-api.ts';
import { defineCollection } from '../context.ts';
import { foldText, normalizeText, requireWithinLimit } from './text.ts';

export const passages = defineCollection({ name: 'passages', schema: Passage });

export const createId = (): string => randomBytes(6).toString('hex');

export function addPassage(tx: PluginTransaction, { content, tags, at }: Omit<Passage, 'id'>): Passage {
  if (tx.count(passages) >= memoryLimits.passages) {
    const message = `Archival memory holds ${memoryLimits.passages} passages, and is full.`;
    throw new MagentaError('too_large', `${message} Delete some with archival_memory_delete.`);
  }
  const id = createId();
  const stored = tx.put(passages, id, { id, at, content: normalizeText(content), tags: [...new Set(tags)] });
  requireWithinLimit('The passage', stored.content, memoryLimits.passageCharacters, 'Split it.');
  return stored;
}

export function getPassage(state: PluginStateReader, id: string): Passage {
  const passage = state.get(passages, id);
  if (!passage) throw new MagentaError('not_found', 'No passage has that id. A search gives the ids.');
  return passage;
}

export const removePassage = (tx: PluginTransaction, id: string): void => tx.remove(passages, getPassage(tx, id).id);

const maxTermCount = 12;
const segmenter = new Intl.Segmenter(undefined, { granularity: 'word' });

const parseSearchTerms = (query: string): string[] =>
  [
    ...new Set([...segmenter.segment(foldText(query))].flatMap((part) => (part.isWordLike ? [part.segment] : []))),
  ].slice(0, maxTermCount);

const batchSize = 50;

/**
 * Yields batches, newest first. Reading a full archive takes about 1 s, so it yields to the event loop between them.
 */
export async function* readInBatches<Value>(
  state: PluginStateReader,
  collection: Collection<Value>,
  toPassage: (value: Value) => Passage,
) {
  for (let offset = 0; ; offset += batchSize) {
    const batch = state.list(collection, { newestFirst: true, offset, limit: batchSize });
    yield batch.map(toPassage);
    if (batch.length < batchSize) return;
    await setImmediate();
  }
}

export const readPassages = (state: PluginStateReader) => readInBatches(state, passages, (passage) => passage);

type PassageBatches = AsyncIterable<Passage[]> | Iterable<Passage[]>;

/**
 * Returns the passages that have all of `tags` and contain any word of `query` as a substring. They are ranked by
 * inverse document frequency, then newest first. A blank `query` matches all. This is a linear scan: the archive is
 * bounded, and an index would be a second copy of the text that a scrub could miss.
 */
export async function searchPassages(
  sources: PassageBatches[],
  query: string,
  tags: string[] = [],
): Promise<Passage[]> {
  const [requiredTags, terms] = [tags.map(foldText), parseSearchTerms(query)];
  // Keyed by id, because a concurrent insert shifts a passage into the next batch, where it is read again.
  const matchesById = new Map<string, { passage: Passage; matchedTerms: string[]; score: number }>();
  for (const source of sources)
    for await (const batch of source)
      for (const passage of batch) {
        if (!requiredTags.every((tag) => passage.tags.some((passageTag) => foldText(passageTag) === tag))) continue;
        const text = terms.length > 0 ? foldText(`${passage.content}\n${passage.tags}`) : '';
        matchesById.set(passage.id, { passage, matchedTerms: terms.filter((term) => text.includes(term)), score: 0 });
      }
  const scored = [...matchesById.values()];
  for (const term of terms) {
    const matching = scored.filter(({ matchedTerms }) => matchedTerms.includes(term));
    for (const match of matching) match.score += Math.log(1 + scored.length / matching.length);
  }
  return scored
    .filter(({ score }) => score > 0 || !query.trim())
    .sort((left, right) => right.score - left.score || right.passage.at - left.passage.at)
    .map(({ passage }) => passage);
}
