import { z } from 'zod';
import { memoryLimits, searchQuery } from '../../protocol/social/memory-api.ts';
import { formatIsoTime } from '../time.ts';
import { defineTool } from '../tool.ts';
import { addPassage, readInBatches, readPassages, removePassage, searchPassages } from './archive.ts';
import { postmortems, toPassage } from './postmortems.ts';
import { writeMemory } from './write-memory.ts';

const tags = z.array(z.string().trim().min(1).max(50)).max(memoryLimits.tags).default([]);

export const archiveTools = {
  archival_memory_insert: defineTool({
    description: `Keep a note of up to ${memoryLimits.passageCharacters} characters, to find by a search in a later run.`,
    hats: ['bluesky', 'moltbook', 'maintenance'],
    input: z.strictObject({
      content: z
        .string()
        .trim()
        .min(1)
        .max(10 * memoryLimits.passageCharacters),
      tags,
    }),
    run: (note, call) => writeMemory(call, (tx) => ({ id: addPassage(tx, { ...note, at: call.clock.now() }).id })),
  }),
  archival_memory_search: defineTool({
    description: 'Search your notes and postmortems by words, best first. With no query, the newest come first.',
    hats: 'all',
    input: z.strictObject({
      query: searchQuery,
      tags: tags.describe('Only what has all of these. Postmortems have the tag "postmortem".'),
      offset: z.number().int().min(0).default(0),
      limit: z.number().int().min(1).max(10).default(5),
    }),
    async run({ query, tags, offset, limit }, { state }) {
      const matches = await searchPassages(
        [readPassages(state), readInBatches(state, postmortems, toPassage)],
        query,
        tags,
      );
      return {
        total: matches.length,
        passages: matches
          .slice(offset, offset + limit)
          .map((passage) => ({ ...passage, at: formatIsoTime(passage.at) })),
      };
    },
  }),
  archival_memory_delete: defineTool({
    description: 'Delete one of your notes for good. Postmortems cannot be deleted.',
    hats: ['maintenance'],
    input: z.strictObject({ id: z.string().max(100) }),
    run: ({ id }, call) =>
      writeMemory(call, (tx) => {
        removePassage(tx, id);
        return { deleted: id };
      }),
  }),
};
