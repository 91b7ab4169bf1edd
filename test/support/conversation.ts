import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';

/** Opens a live socket that appends each received item to `items`. Rejects if the server refuses the connection. */
export async function openLiveSocket(url, query, headers = {}) {
  const socket = new WebSocket(`${url}/api/live?${new URLSearchParams(query)}`, { headers });
  const items = [];
  socket.on('message', (frame) => items.push(...JSON.parse(frame)));
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  socket.on('error', () => {});
  return { socket, items, filterByKind: (kind) => items.filter((item) => item.kind === kind) };
}

/** Extends `mood` with methods that post and wait for events. `getOwner` returns the current client of ada. */
export function createConversation(getOwner, mood) {
  const conversation = {
    ...mood,
    say: (text, client = getOwner()) => client.say(mood.slug, text),
    events: async (kinds) => (await getOwner().events(mood.slug, { kinds, limit: 1000 })).events,
    listTexts: async (kinds) => (await conversation.events(kinds)).map(({ text }) => text),
    listen: (query) => openLiveSocket(getOwner().server, { mood: mood.slug, ...query }),
    /** Waits until there are at least `count` events of `kind`, and returns them. */
    async waitForEvents(kind, count = 1) {
      await expect.poll(async () => (await conversation.events(kind)).length).toBeGreaterThanOrEqual(count);
      return conversation.events(kind);
    },
    /** Waits until the turn that includes `post` has ended, and returns its events. */
    async waitForTurn(post) {
      let events = [];
      await expect
        .poll(async () => {
          const allEvents = await conversation.events();
          const startEvent = allEvents.find((event) => event.kind === 'turn_started' && event.posts.includes(post.seq));
          events = startEvent ? [startEvent, ...allEvents.filter((event) => event.turn === startEvent.id)] : [];
          return events.at(-1)?.kind;
        })
        .toBe('turn_ended');
      const filterByKind = (kind) => events.filter((event) => event.kind === kind);
      return {
        events,
        filterByKind,
        start: events[0],
        end: events.at(-1),
        reply: filterByKind('message').at(-1)?.text,
      };
    },
    /** Opens a thread in `mood`, and returns its conversation. */
    openThread: async (title, options) =>
      createConversation(getOwner, await getOwner().openThread(mood.slug, { title, ...options })),
    ask: async (text, client) => conversation.waitForTurn(await conversation.say(text, client)),
  };
  return conversation;
}
