// The client of the social routes, for the page and the CLI.
import type { PluginList } from '../api/plugins.ts';
import type { DraftState } from '../social/api.ts';
import type { Client } from './client.ts';

export type PageQuery = { offset?: number; limit?: number };

/** Lists the agents that have a `social:` block. */
export const listSocialAgents = async ({ request }: Client): Promise<PluginList['plugins']> =>
  (await request('GET /api/plugins')).plugins.filter(({ name }) => name === 'social');

export function createSocialClient({ request }: Client, agent: string) {
  const params = { agent };
  return {
    getStatus: () => request('GET /api/social/:agent', { params }),
    listDrafts: async (query: PageQuery & { state?: DraftState }) =>
      (await request('GET /api/social/:agent/outbox', { params, query })).drafts,
    listDecisions: async (query: PageQuery) =>
      (await request('GET /api/social/:agent/decisions', { params, query })).decisions,
    listPostmortems: async (query: PageQuery) =>
      (await request('GET /api/social/:agent/postmortems', { params, query })).postmortems,
    approveDraft: (id: string) => request('POST /api/social/:agent/outbox/:id/approve', { params: { agent, id } }),
    rejectDraft: (id: string, reason: string) =>
      request('POST /api/social/:agent/outbox/:id/reject', { params: { agent, id }, body: { reason } }),
    setPublishing: (on: boolean) => request('PUT /api/social/:agent/publishing', { params, body: { on } }),
    setQuiet: (on: boolean) => request('PUT /api/social/:agent/quiet', { params, body: { on } }),
    resumeMoltbook: () => request('POST /api/social/:agent/moltbook/resume', { params }),
    getMemory: () => request('GET /api/social/:agent/memory', { params }),
    listBlockVersions: async (label: string) =>
      (await request('GET /api/social/:agent/blocks/:label', { params: { agent, label } })).versions,
    writeBlock: (label: string, content: string, version: number) =>
      request('PUT /api/social/:agent/blocks/:label', { params: { agent, label }, body: { content, version } }),
    removeSlot: (name: string) => request('DELETE /api/social/:agent/slots/:name', { params: { agent, name } }),
    searchPassages: async (query: PageQuery & { q: string }) =>
      (await request('GET /api/social/:agent/archive', { params, query })).passages,
    removePassage: (id: string) => request('DELETE /api/social/:agent/archive/:id', { params: { agent, id } }),
  };
}
export type SocialClient = ReturnType<typeof createSocialClient>;
