// A social agent with the in-memory Bluesky client and the fake Moltbook, and the steps from a candidate to a commit.

import { createManualClock } from '../control.ts';
import { createInMemoryBluesky } from './bluesky-in-memory.ts';
import { createFakeMoltbook } from './moltbook.ts';
import { platformConfigs, startSocialAgent } from './social.ts';

export const [minute, hour] = [60_000, 3_600_000];

export const buildCandidate = (action_type, target_uri, text, overrides) => ({
  action_type,
  target_uri,
  text,
  intent: 'To be of use.',
  confidence: 0.9,
  salience: 0.9,
  delta_u: 0.5,
  ...overrides,
});

/** Returns the name and the input of the tool that commits a candidate. */
export function buildCommitCall({ action_type, target_uri: uri, text }, cid = 'unknown') {
  if (action_type === 'post') return ['bsky_publish_post', { text }];
  if (action_type === 'reply') return ['bsky_publish_reply', { text, parent_uri: uri, parent_cid: cid }];
  if (action_type === 'quote') return ['bsky_publish_quote', { text, uri }];
  return [`bsky_${action_type}`, action_type === 'like' ? { uri } : { actor: uri }];
}

/** `at` is the start time, by default 08:00 in Chicago. `block` overrides keys of the `social:` block. */
export async function startSocialScenario({
  publishing = true,
  block,
  config,
  at = '2030-01-01T14:00Z',
  ...options
} = {}) {
  const clock = createManualClock(Date.parse(at));
  const bluesky = createInMemoryBluesky(clock.now);
  const moltbook = Object.assign(createFakeMoltbook(clock.now), { requiresChallenge: false });
  const social = { ...platformConfigs, moltbook: { ...platformConfigs.moltbook, apiKey: moltbook.apiKey }, ...block };
  const muse = await startSocialAgent(social, {
    bluesky,
    clock,
    httpClient: moltbook.httpClient,
    config: { limits: { postsPerMinute: 1000 }, ...config },
    ...options,
  });
  if (publishing) await muse.callApi('PUT', '/publishing', { on: true });

  async function submitAndPreflight(run, candidate) {
    const { draft_id, error } = await run.call('submit_candidates', { candidates: [candidate] });
    return error ? { error } : { draft_id, ...(await run.call('preflight_check', { draft_id })) };
  }
  const commitCandidate = (run, candidate) =>
    run.call(...buildCommitCall(candidate, bluesky.posts.get(candidate.target_uri)?.cid));

  async function advanceTime(ms) {
    clock.advance(ms);
    await muse.plugin.runMaintenance();
  }
  /** Advances the clock by one minute, and calls `task` in a new run. */
  async function withRun(task, hat) {
    await advanceTime(minute);
    const run = await muse.startRun(hat);
    const result = await task(run);
    await run.end();
    return result;
  }
  return Object.assign(muse, {
    bluesky,
    moltbook,
    socialConfig: social,
    submitAndPreflight,
    commitCandidate,
    advanceTime,
    withRun,
    getStatus: async () => (await muse.callApi('GET')).json,
    listDrafts: async () => (await muse.callApi('GET', '/outbox')).json.drafts,
    /** Submits, checks and commits one candidate in a new run. Resolves with "published", or with the reason if not. */
    attemptAction: (...candidateArguments) =>
      withRun(async (run) => {
        const candidate = buildCandidate(...candidateArguments);
        const preflightResult = await submitAndPreflight(run, candidate);
        if (!preflightResult.pass)
          return preflightResult.error ?? `${preflightResult.state}: ${preflightResult.reasons.join(' ')}`;
        return (await commitCandidate(run, candidate)).error ?? 'published';
      }),
  });
}
