// The API client of the page and the CLI. `request` calls any declared route; the named methods are shorthands for it.
import type { SettingChange, SettingScope } from '../api/agents.ts';
import type { PushSubscription } from '../api/chat.ts';
import type { LoginPurpose, NewMessage } from '../api/core.ts';
import type { NewPreview } from '../api/previews.ts';
import type { MoveRequest, NewRepo, NewThread } from '../api/threads.ts';
import type { EventOf } from '../events.ts';
import { createRequestSender, type Transport } from './request.ts';
import type { RequestQuery } from './request-types.ts';

type MessageResponse = Promise<EventOf<'message'>>;

/** Every method rejects with a MagentaError: the server's own, or `unreachable`. Without `token`, cookies apply. */
export function createClient(server: string, token?: string, transport?: Transport) {
  const { send, request } = createRequestSender(server, token, transport);
  return {
    server,
    token,
    send,
    request,
    health: () => request('GET /api/health'),
    me: () => request('GET /api/me'),
    devices: () => request('GET /api/devices'),
    signOut: (id: string) => request('DELETE /api/devices/:id', { params: { id } }),
    challenge: (purpose: LoginPurpose, keys: string[]) =>
      request('POST /api/login/challenge', { body: { purpose, keys } }),
    answerChallenge: (challenge: string, signature: string, label: string) =>
      request('POST /api/login/signature', { body: { challenge, signature, label } }),
    localGrant: (purpose: LoginPurpose) => request('POST /api/login/local', { body: { purpose } }),
    peekLink: (code: string) => request('POST /api/login/peek', { body: { code } }),
    confirmLink: (code: string) => request('POST /api/login/confirm', { body: { code } }),
    moods: () => request('GET /api/moods'),
    mood: (slug: string) => request('GET /api/moods/:slug', { params: { slug } }),
    createMood: (title: string) => request('POST /api/moods', { body: { title } }),
    archive: (slug: string, archived: boolean) =>
      request('POST /api/moods/:slug/archive', { params: { slug }, body: { archived } }),
    rename: (slug: string, title: string) =>
      request('POST /api/moods/:slug/rename', { params: { slug }, body: { title } }),
    openThread: (slug: string, body: NewThread) => request('POST /api/moods/:slug/threads', { params: { slug }, body }),
    closeThread: (slug: string) => request('POST /api/moods/:slug/close', { params: { slug } }),
    reopenThread: (slug: string) => request('POST /api/moods/:slug/reopen', { params: { slug } }),
    moveThread: (slug: string, body: MoveRequest) => request('POST /api/moods/:slug/move', { params: { slug }, body }),
    repos: (slug: string) => request('GET /api/moods/:slug/repos', { params: { slug } }),
    /** Rejects with `needs_confirmation` when the repo is private and the Mood is not. */
    addRepo: (slug: string, body: NewRepo) => request('POST /api/moods/:slug/repos', { params: { slug }, body }),
    worktree: (slug: string, repo?: string) =>
      request('POST /api/moods/:slug/worktrees', { params: { slug }, body: { repo } }),
    push: (slug: string, repo?: string) => request('POST /api/moods/:slug/push', { params: { slug }, body: { repo } }),
    work: (slug: string) => request('GET /api/moods/:slug/work', { params: { slug } }),
    saved: (slug: string) => request('GET /api/moods/:slug/saved', { params: { slug } }),
    restore: (slug: string, id: string) => request('POST /api/moods/:slug/restore', { params: { slug }, body: { id } }),
    say: (slug: string, text: string, nonce?: string, options?: Pick<NewMessage, 'replyTo' | 'attachments'>) =>
      request('POST /api/moods/:slug/messages', {
        params: { slug },
        body: { text, nonce, ...options },
      }) as MessageResponse,
    upload: (body: Blob) => request('POST /api/media', { body }),
    edit: (id: string, text: string) =>
      request('PATCH /api/events/:id', { params: { id }, body: { text } }) as MessageResponse,
    erase: (id: string) => request('DELETE /api/events/:id', { params: { id } }),
    react: (id: string, emoji: string, on: boolean) =>
      request('POST /api/events/:id/reactions', { params: { id }, body: { emoji, on } }),
    /** Call it at most every 3 seconds while the user types. */
    typing: (slug: string) => request('POST /api/moods/:slug/typing', { params: { slug } }),
    markRead: (slug: string, seq: number) => request('POST /api/moods/:slug/read', { params: { slug }, body: { seq } }),
    unread: () => request('GET /api/unread'),
    /** The caller's mentions, and the last message or failed turn_ended of each turn that they woke. Newest first. */
    inbox: (query?: RequestQuery<'GET /api/inbox'>) => request('GET /api/inbox', { query }),
    titles: (q: string) => request('GET /api/titles', { query: { q } }),
    missingPages: (titles: string[]) => request('POST /api/titles/missing', { body: { titles } }),
    subscribe: (body: PushSubscription) => request('PUT /api/push', { body }),
    unsubscribe: () => request('DELETE /api/push'),
    appendOnlyToken: () => request('POST /api/devices'),
    settings: (query?: SettingScope) => request('GET /api/settings', { query }),
    changeSetting: (body: SettingChange) => request('PUT /api/settings', { body }),
    /** `setting_changed` events, newest first. */
    settingHistory: (query?: RequestQuery<'GET /api/settings/history'>) =>
      request('GET /api/settings/history', { query }),
    spending: (days?: number) => request('GET /api/usage', { query: { days } }),
    approve: (id: string) => request('POST /api/events/:id/approve', { params: { id } }),
    az5: (on: boolean, reason?: string) => request('POST /api/az5', { body: { on, reason } }),
    ban: (name: string, on: boolean, reason?: string) =>
      request('POST /api/people/:name/ban', { params: { name }, body: { on, reason } }),
    kick: (name: string) => request('POST /api/people/:name/kick', { params: { name } }),
    heaps: (slug: string) => request('GET /api/moods/:slug/heaps', { params: { slug } }),
    heap: (id: string, query?: RequestQuery<'GET /api/heaps/:id'>) =>
      request('GET /api/heaps/:id', { params: { id }, query }),
    eras: () => request('GET /api/eras'),
    era: (id: string) => request('GET /api/eras/:id', { params: { id } }),
    nameEra: (name: string, from?: string) => request('POST /api/eras', { body: { name, from } }),
    removeEra: (id: string) => request('DELETE /api/eras/:id', { params: { id } }),
    catchUp: (slug: string) => request('GET /api/moods/:slug/summary', { params: { slug } }),
    askForSummary: (slug: string) => request('POST /api/moods/:slug/summary', { params: { slug } }),
    previews: (slug: string) => request('GET /api/moods/:slug/previews', { params: { slug } }),
    startPreview: (slug: string, body: NewPreview) =>
      request('POST /api/moods/:slug/previews', { params: { slug }, body }),
    stopPreview: (slug: string, slot: number) =>
      request('DELETE /api/moods/:slug/previews/:slot', { params: { slug, slot } }),
    previewLog: (slug: string, slot: number) =>
      request('GET /api/moods/:slug/previews/:slot/log', { params: { slug, slot } }),
    stop: (slug: string, agent?: string) =>
      request('POST /api/moods/:slug/stop', { params: { slug }, body: { agent } }),
    events: (slug: string, query?: RequestQuery<'GET /api/moods/:slug/events'>) =>
      request('GET /api/moods/:slug/events', { params: { slug }, query }),
    event: (id: string) => request('GET /api/events/:id', { params: { id } }),
    search: (query: RequestQuery<'GET /api/search'> & { q: string }) => request('GET /api/search', { query }),
  };
}
export type Client = ReturnType<typeof createClient>;
