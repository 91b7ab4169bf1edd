// The tools that read the record, for agents and for any outside client.
import { z } from 'zod';
import { MagentaError } from '../../../protocol/errors.ts';
import type { Event, EventKind } from '../../../protocol/events.ts';
import { limits, truncateText } from '../../../protocol/limits.ts';
import type { Caller } from '../../access/callers.ts';
import type { Context } from '../../context.ts';
import { getEra, summarizeEra } from '../../memory/eras.ts';
import { getHeapById, readHeapEvents } from '../../memory/heaps.ts';
import type { SearchContext } from '../../memory/search-messages.ts';
import { searchMessages } from '../../memory/search-messages.ts';
import { findLatestSummary } from '../../memory/summaries.ts';
import { getMoodBySlug, listMoods } from '../../moods/moods.ts';
import type { Sql } from '../../record/database.ts';
import {
  findEventById,
  getSeqAtHeight,
  getSeqAtTime,
  readEvents,
  readEventsBySeq,
  readMentions,
} from '../../record/events.ts';
import { describeEventForModel } from '../../turns/prompt.ts';
import { markServed } from '../../turns/session-invalidation.ts';
import { maskWithheld } from '../../turns/withheld-posts.ts';
import { defineTool, type Tool } from '../tool.ts';

const maxResponseLength = 40_000;
const maxExcerptLength = 2000;

const SeqInput = z.number().int().min(0).optional();
const buildLimitInput = (defaultLimit: number) => z.number().int().min(1).max(200).default(defaultLimit);
const StepsInput = z.boolean().default(false).describe("Include agents' thinking, tool calls and tool results.");
const EventRefInput = z.union([z.string().max(200), z.number()]).describe("A message's id, its link, or its seq.");
const selectKinds = (withSteps: boolean): EventKind[] =>
  withSteps ? ['message', 'thought', 'tool_call', 'tool_result'] : ['message'];

function resolveEventRef(sql: Sql, reference: string | number): Event {
  const idOrSeq = `${reference}`.replace(/^.*#(m-)?/, '');
  const event = /^\d+$/.test(idOrSeq) ? readEventsBySeq(sql, [Number(idOrSeq)])[0] : findEventById(sql, idOrSeq);
  if (!event?.mood) throw new MagentaError('not_found', `Event "${idOrSeq}" does not exist in any Mood.`);
  // An edit has its message's text. Returning the message ensures that this copy is erased with it.
  return event.kind === 'edit' ? resolveEventRef(sql, event.target) : event;
}

/**
 * Returns the `after` cursor that starts a page at the message or time `from`, or at `height`. Undefined if neither is
 * set.
 */
function resolveStartCursor(sql: Sql, mood: number, from?: string | number, height?: number): number | undefined {
  if (from === undefined) return height === undefined ? undefined : getSeqAtHeight(sql, mood, height) - 1;
  if (height !== undefined) throw new MagentaError('bad_request', 'Give `from` or `height`, not both.');
  const time = /^\d{4}-\d\d-\d\d($|[T ])/.test(`${from}`) ? Date.parse(`${from}`) : Number.NaN;
  return (Number.isNaN(time) ? resolveEventRef(sql, from).seq : getSeqAtTime(sql, mood, time)) - 1;
}

/**
 * Returns the first `limit` of `events`, or as many as fit in a response, each truncated to `maxLength` characters from
 * `offset`. If any remain, `cursor` is the seq at which the next page starts.
 */
function buildPage(events: Event[], limit: number, maxLength: number, offset: number) {
  const page = [];
  let remainingCharacters = maxResponseLength;
  for (const event of events.slice(0, limit)) {
    const fullText = event.text.slice(offset);
    const text = truncateText(fullText, maxLength);
    remainingCharacters -= text.length + 200;
    if (remainingCharacters < 0 && page.length > 0) break;
    page.push({ ...describeEventForModel(event), text, erased: event.erased, cut: text !== fullText || undefined });
  }
  return { page, cursor: page.length < events.length ? page.at(-1)?.seq : undefined };
}

/** For a turn, `events` are read again in the transaction that marks them as served: one may have been erased since. */
async function servePage(
  context: Context,
  caller: Caller,
  events: Event[],
  limit: number,
  maxLength: number,
  offset = 0,
) {
  if (caller.is !== 'harness') return buildPage(events, limit, maxLength, offset);
  return context.record.write((tx) => {
    const result = buildPage(
      events.flatMap(({ seq }) => readEventsBySeq(tx, [seq])).map((event) => maskWithheld(context, caller, event)),
      limit,
      maxLength,
      offset,
    );
    markServed(
      tx,
      caller,
      result.page.map(({ seq }) => seq),
    );
    return result;
  });
}

/** `events` is newest first, and has one item more than `limit` if there is another page. */
async function serveNewestFirst(context: Context, caller: Caller, events: Event[], limit: number) {
  const { page, cursor } = await servePage(context, caller, events, limit, maxExcerptLength);
  return { messages: page, next: cursor && { before: cursor } };
}

export const createMemoryTools = (context: SearchContext): Record<string, Tool> => ({
  list_moods: defineTool({
    description: 'List the Moods (conversations) and their threads, the most recently active first.',
    access: 'read',
    input: z.object({
      archived: z.boolean().default(false),
      offset: z.number().int().min(0).default(0),
      limit: buildLimitInput(50),
    }),
    run({ archived, offset, limit }) {
      const matchingMoods = listMoods(context).moods.filter(
        (mood) => archived || !(mood.archived || mood.thread?.closed),
      );
      const moods = matchingMoods
        .slice(offset, offset + limit)
        .map(({ slug, title, directory, lastAt }) => ({ slug, title, directory, lastAt }));
      return { moods, next: offset + limit < matchingMoods.length ? { offset: offset + limit } : undefined };
    },
  }),

  read_mood: defineTool({
    description:
      "Read a Mood's messages, oldest first. By default the newest, with its summary if there is more. `next` pages on.",
    access: 'read',
    input: z.object({
      mood: z.string().describe('Its slug.'),
      from: EventRefInput.optional().describe('Start at this message, or at this ISO 8601 time.'),
      height: SeqInput.describe('Start at this Ethereum block height.'),
      after: SeqInput,
      before: SeqInput,
      steps: StepsInput,
      limit: buildLimitInput(50),
    }),
    async run({ mood: slug, from, height, before, steps, limit, ...rest }, caller) {
      const { sql } = context.record;
      const mood = getMoodBySlug(sql, slug).key;
      const after = rest.after ?? resolveStartCursor(sql, mood, from, height);
      const events = readEvents(sql, { mood, kinds: selectKinds(steps), after, before, limit: limit + 1 });
      const isForward = after !== undefined;
      const { page, cursor } = await servePage(
        context,
        caller,
        isForward ? events : events.reverse(),
        limit,
        limits.postCharacters,
      );
      if (isForward) return { messages: page, next: cursor && { after: cursor } };
      const summary = cursor && before === undefined ? findLatestSummary(sql, mood) : undefined;
      return {
        summary: summary && (await servePage(context, caller, [summary], 1, maxResponseLength)).page[0],
        messages: page.reverse(),
        next: cursor && { before: cursor },
      };
    },
  }),

  search_messages: defineTool({
    description: 'Search every Mood, or one, newest first. All words and "quoted phrases" must match. `next` pages on.',
    access: 'read',
    input: z.object({
      query: z.string().max(limits.searchCharacters),
      mood: z.string().optional(),
      author: z.string().max(100).optional(),
      heap: z.string().optional(),
      era: z.string().optional(),
      before: SeqInput,
      steps: StepsInput,
      limit: buildLimitInput(20),
    }),
    run: async ({ query, limit, ...rest }, caller) =>
      serveNewestFirst(context, caller, await searchMessages(context, { ...rest, q: query, limit: limit + 1 }), limit),
  }),

  get_message_by_id: defineTool({
    description: 'Get one message, or any other event, whole. `next` pages through a very long one.',
    access: 'read',
    input: z.object({ id: EventRefInput, offset: z.number().int().min(0).default(0) }),
    async run({ id, offset }, caller) {
      const event = resolveEventRef(context.record.sql, id);
      const [message] = (await servePage(context, caller, [event], 1, maxResponseLength, offset)).page;
      return {
        message: { ...message, heap: event.heap },
        next: message?.cut && { offset: offset + message.text.length },
      };
    },
  }),

  get_message_context: defineTool({
    description: 'Get a message with those just before and after it.',
    access: 'read',
    input: z.object({
      id: EventRefInput,
      around: z.number().int().min(1).max(20).default(5).describe('How many on each side.'),
      steps: StepsInput,
    }),
    async run({ id, around, steps }, caller) {
      const { sql } = context.record;
      const event = resolveEventRef(sql, id);
      const pageQuery = { mood: getMoodBySlug(sql, event.mood).key, kinds: selectKinds(steps), limit: around };
      const events = [
        ...readEvents(sql, { ...pageQuery, before: event.seq }),
        event,
        ...readEvents(sql, { ...pageQuery, after: event.seq }),
      ];
      const maxLength = Math.floor(maxResponseLength / events.length) - 200;
      return { messages: (await servePage(context, caller, events, events.length, maxLength)).page };
    },
  }),

  mentions_of_me: defineTool({
    description: 'Get the messages that mention you, newest first. `next` pages on.',
    access: 'read',
    input: z.object({
      name: z.string().max(100).optional().describe('By default, whoever is calling.'),
      before: SeqInput,
      limit: buildLimitInput(20),
    }),
    run({ name, before, limit }, caller) {
      const mentionedName =
        name ?? (caller.is === 'harness' ? caller.agent : 'person' in caller ? caller.person.name : undefined);
      if (!mentionedName)
        throw new MagentaError('bad_request', '`name` is required for a caller who is not signed in.');
      return serveNewestFirst(
        context,
        caller,
        readMentions(context.record.sql, mentionedName.toLowerCase(), before, limit + 1),
        limit,
      );
    },
  }),

  get_context_heap: defineTool({
    description: 'Read what an agent thought, did and said in one context window, oldest first. `next` pages on.',
    access: 'read',
    input: z.object({
      id: EventRefInput.describe('The id of the heap, or of any event in it.'),
      after: SeqInput,
      limit: buildLimitInput(50),
    }),
    async run({ id, after, limit }, caller) {
      const { sql } = context.record;
      const heap = getHeapById(sql, resolveEventRef(sql, id).id);
      const { page, cursor } = await servePage(
        context,
        caller,
        readHeapEvents(sql, heap, after, limit + 1),
        limit,
        maxExcerptLength,
      );
      const { mood, author: agent, tier, start, at } = heap;
      return { heap: { id: heap.id, mood, agent, tier, start, at }, events: page, next: cursor && { after: cursor } };
    },
  }),

  get_era_summary: defineTool({
    description: 'See when an era was, and who talked in which Moods. read_mood goes on from each `first`.',
    access: 'read',
    input: z.object({ era: z.string().max(200).optional().describe('Its name. By default, the latest.') }),
    run: ({ era }) => summarizeEra(context.record.sql, getEra(context.record.sql, era)),
  }),
});
