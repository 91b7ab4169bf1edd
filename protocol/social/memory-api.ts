// The routes of the social agent's memory, under /api/social/:agent.
import { z } from 'zod';
import type { PluginRoute } from '../plugin/plugin.ts';
import { Platform, paginationFields, timestamp } from './api.ts';

export const memoryLimits = {
  blockCharacters: 4000,
  /** The number of versions kept for each block. */
  versions: 20,
  slots: 8,
  slotCharacters: 2000,
  passages: 5000,
  passageCharacters: 2000,
  tags: 8,
  postmortems: 5000,
  queryCharacters: 200,
} as const;

export const BlockVersion = z.object({
  label: z.string(),
  version: z.number().describe('0 for a block that was never written.'),
  content: z.string(),
  at: timestamp,
  by: z.string().describe('The agent, or a person.'),
});
export type BlockVersion = z.infer<typeof BlockVersion>;

export const Block = BlockVersion.extend({ purpose: z.string() });
export type Block = z.infer<typeof Block>;

export const Slot = z.object({ name: z.string(), content: z.string(), at: timestamp });
export type Slot = z.infer<typeof Slot>;

export const Passage = z.object({ id: z.string(), at: timestamp, content: z.string(), tags: z.array(z.string()) });
export type Passage = z.infer<typeof Passage>;

export const Postmortem = z.object({
  id: z.string(),
  at: timestamp,
  platform: Platform,
  action: z.string(),
  outcome: z.enum(['published', 'failed']),
  target: z.string().optional(),
  draft: z.string().optional(),
  intent: z.string().optional(),
  text: z.string().describe('The start of what was written.'),
  uris: z.array(z.string()).describe('What it made.'),
  reason: z.string().optional().describe('Why it failed.'),
});
export type Postmortem = z.infer<typeof Postmortem>;

export const searchQuery = z.string().max(memoryLimits.queryCharacters).default('');

const blockParams = z.object({ label: z.string() });

export const memoryRoutes = {
  postmortems: {
    method: 'GET',
    path: '/postmortems',
    access: 'read',
    summary: 'List how its commits ended, newest first',
    input: z.object(paginationFields),
    response: z.object({ postmortems: z.array(Postmortem) }),
  },
  memory: {
    method: 'GET',
    path: '/memory',
    access: 'manage',
    summary: 'Get the core blocks and context slots that each of its runs is shown',
    response: z.object({ blocks: z.array(Block), slots: z.array(Slot) }),
  },
  blockHistory: {
    method: 'GET',
    path: '/blocks/:label',
    access: 'manage',
    summary: 'List the versions of a core block, newest first',
    params: blockParams,
    response: z.object({ versions: z.array(BlockVersion) }),
  },
  writeBlock: {
    method: 'PUT',
    path: '/blocks/:label',
    access: 'instruct',
    summary: 'Rewrite a core block',
    params: blockParams,
    input: z.object({
      content: z.string().max(2 * memoryLimits.blockCharacters),
      version: z.number().int().describe('The one that this replaces. It is refused if there is a newer one.'),
    }),
    response: BlockVersion,
  },
  removeSlot: {
    method: 'DELETE',
    path: '/slots/:name',
    access: 'instruct',
    summary: 'Remove a context slot',
    params: z.object({ name: z.string() }),
    response: z.object({}),
  },
  archive: {
    method: 'GET',
    path: '/archive',
    access: 'manage',
    summary: 'Search what it has put in archival memory, best first',
    input: z.object({ q: searchQuery, ...paginationFields }),
    response: z.object({ passages: z.array(Passage) }),
  },
  removePassage: {
    method: 'DELETE',
    path: '/archive/:id',
    access: 'instruct',
    summary: 'Remove a passage from its archival memory',
    params: z.object({ id: z.string() }),
    response: z.object({}),
  },
} as const satisfies Record<string, PluginRoute>;
