// The tools that check, list, abort and commit Bluesky drafts.

import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { MagentaError } from '../../protocol/errors.ts';
import { type ActionType, DraftState } from '../../protocol/social/api.ts';
import { requireBlueskyClient } from '../bluesky/require-client.ts';
import { createStamp } from '../bluesky/stamp.ts';
import { parsePostContent } from '../decisions.ts';
import { Language } from '../rules/control-law.ts';
import { defineTool, RefusalError, type Tool, type ToolContext } from '../tool.ts';
import { lookUpTargetOrQueue, publishDraft } from './bluesky-commit.ts';
import { drafts, getDraft, openStates, type StoredDraft, toModelDraft, transitionDraft } from './drafts.ts';
import { runPreflight } from './preflight.ts';

const blueskyToolDefaults = { hats: ['bluesky'], platform: 'bluesky' } satisfies Partial<Tool>;

const text = z.string().max(20_000);
const targetAddress = z.string().trim().min(1).max(1000);
const lang = Language.optional().describe("By default the candidate's, or else en-US.");
const draft_id = z.string().trim().max(100);

const nextSteps: Partial<Record<DraftState, string>> = {
  passed: 'Commit it with exactly this content.',
  awaiting: 'A person has been asked. If they approve, it is published without you.',
  queued: 'Run preflight again once that has passed, in a later run.',
  aborted: 'It is aborted. A changed text is a new candidate.',
};

interface CommitInput {
  type: ActionType;
  target?: string;
  texts?: string[];
  lang?: string;
  /** The CID of the parent post of a reply. */
  cid?: string;
}

async function commitPassedDraft(
  call: ToolContext,
  { type, target, texts = [], lang, cid }: CommitInput,
): Promise<object> {
  const isMatch = (draft: StoredDraft) =>
    draft.platform === 'bluesky' &&
    draft.type === type &&
    [draft.target, draft.subject].includes(target) &&
    isDeepStrictEqual(draft.texts, texts);
  const openDrafts = call.state.list(drafts, { tags: openStates, newestFirst: true }).filter(isMatch);
  const passedDraft = openDrafts.find(({ state }) => state === 'passed');
  if (!passedDraft) {
    const hint = openDrafts[0]
      ? `The draft ${openDrafts[0].id} is ${openDrafts[0].state}.`
      : 'Call submit_candidates, then preflight_check.';
    throw new RefusalError('No draft with exactly this content has passed preflight.', hint);
  }
  const lookup = await lookUpTargetOrQueue(call, passedDraft, lang);
  if (lookup.write?.type === 'reply' && lookup.write.parent.cid !== cid)
    throw new RefusalError('That post has another cid than parent_cid. Read it again.');

  const { state, reasons, uris } = await publishDraft(call, passedDraft.id, lookup, call.run);
  if (state === 'published') return { published: true, uris, next: 'The run is over. End your turn with one line.' };
  if (state === 'failed' || state === 'committing')
    throw new MagentaError('unreachable', `${reasons.join(' ')} Do not try again. The run is over.`);
  throw new RefusalError(...reasons, nextSteps[state] ?? '');
}

const defineAccountTool = (type: 'follow' | 'mute' | 'block') =>
  defineTool({
    ...blueskyToolDefaults,
    description: `Commit a ${type} that has passed preflight. This ends the run.`,
    input: z.strictObject({ actor: targetAddress.describe("The draft's target_uri.") }),
    run: ({ actor }, call) => commitPassedDraft(call, { type, target: actor }),
  });

export const outboxTools: Record<string, Tool> = {
  preflight_check: defineTool({
    ...blueskyToolDefaults,
    description: 'Check a draft against every rule. It publishes nothing.',
    input: z.strictObject({ draft_id }),
    async run({ draft_id }, call) {
      const draft = getDraft(call.state, draft_id);
      if (draft.held)
        throw new RefusalError('This draft was only queued. To act on it, hand it in as a candidate again.');
      if (draft.platform !== 'bluesky' || !['drafted', 'queued', 'passed'].includes(draft.state))
        throw new RefusalError(`This draft is ${draft.state}.`, ...draft.reasons);
      const { targetInfo, write } = await lookUpTargetOrQueue(call, draft);
      const account = draft.account ?? (await requireBlueskyClient(call).getOwnAccount()).did;
      const { state, reasons } = await call.write((tx) => {
        const current = getDraft(tx, draft_id);
        const rkeys = current.rkeys ?? (write && createStamp(write, call.clock.now()).rkeys);
        return runPreflight(call, tx, { ...current, rkeys, account }, targetInfo, call.run);
      });
      return { pass: state === 'passed', require_human: state === 'awaiting', state, reasons, next: nextSteps[state] };
    },
  }),

  outbox_list: defineTool({
    description: 'Your drafts, newest first: by default the open ones.',
    hats: 'all',
    input: z.strictObject({ state: DraftState.optional(), offset: z.number().int().min(0).default(0) }),
    run: ({ state, offset }, call) => ({
      drafts: call.state
        .list(drafts, { tags: state ? [state] : openStates, newestFirst: true, offset, limit: 10 })
        .map(toModelDraft),
    }),
  }),

  outbox_abort: defineTool({
    description: 'Give up an open draft, as when one of its abort_if has come true.',
    hats: ['bluesky', 'moltbook', 'maintenance'],
    input: z.strictObject({ draft_id, reason: z.string().trim().min(1).max(500) }),
    run: ({ draft_id, reason }, { write, clock }) =>
      write((tx) => {
        const { state } = getDraft(tx, draft_id);
        // Otherwise the model could abort a flagged draft, and submit the same text without the flag.
        if (state === 'awaiting' || state === 'approved') throw new RefusalError('A person decides on this draft now.');
        return toModelDraft(transitionDraft(tx, clock.now(), draft_id, { state: 'aborted', reasons: [reason] }));
      }),
  }),

  bsky_publish_post: defineTool({
    ...blueskyToolDefaults,
    description: 'Commit a post or a thread that has passed preflight. This ends the run.',
    input: z.strictObject({ text: text.describe('For a thread, a JSON array.'), lang }),
    run: ({ text, lang }, call) => commitPassedDraft(call, { ...parsePostContent(text), lang }),
  }),

  bsky_publish_reply: defineTool({
    ...blueskyToolDefaults,
    description: 'Commit a reply that has passed preflight. This ends the run.',
    input: z.strictObject({
      text,
      parent_uri: targetAddress,
      parent_cid: targetAddress,
      root_uri: z.string().default('').describe("Not needed: the thread's true root is looked up."),
      root_cid: z.string().default(''),
      lang,
    }),
    run: ({ text, parent_uri, parent_cid, lang }, call) =>
      commitPassedDraft(call, { type: 'reply', target: parent_uri, cid: parent_cid, texts: [text.trim()], lang }),
  }),

  bsky_publish_quote: defineTool({
    ...blueskyToolDefaults,
    description: 'Commit a quote that has passed preflight. This ends the run.',
    input: z.strictObject({ text, uri: targetAddress, lang }),
    run: ({ text, uri, lang }, call) =>
      commitPassedDraft(call, { type: 'quote', target: uri, texts: [text.trim()], lang }),
  }),

  bsky_like: defineTool({
    ...blueskyToolDefaults,
    description: 'Commit a like that has passed preflight. This ends the run.',
    input: z.strictObject({ uri: targetAddress }),
    run: ({ uri }, call) => commitPassedDraft(call, { type: 'like', target: uri }),
  }),

  bsky_follow: defineAccountTool('follow'),
  bsky_mute: defineAccountTool('mute'),
  bsky_block: defineAccountTool('block'),
};
