// Simulates a month in which the model calls tools at random, with third parties, team actions and network failures.
import { hash } from 'node:crypto';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { MagentaError } from '../../../protocol/errors.ts';
import { createTools } from '../../../social/tools.ts';
import { solveChallenge } from '../../support/social/moltbook.ts';
import { credentials } from '../../support/social/social.ts';
import {
  buildCandidate,
  buildCommitCall,
  hour,
  minute,
  startSocialScenario,
} from '../../support/social/social-scenario.ts';
import { findViolations } from './rule-checker.ts';

function createRandom() {
  const { seed } = fc.readConfigureGlobal();
  let drawCount = 0;
  const drawNumber = () => hash('sha1', `${seed} ${drawCount++}`, 'buffer').readUInt32BE() / 2 ** 32;
  return {
    isDrawn: (probability) => drawNumber() < probability,
    pick: (items) => items[Math.floor(drawNumber() * items.length)],
  };
}

async function simulateMonth() {
  const { isDrawn, pick } = createRandom();
  const muse = await startSocialScenario({ publishing: false, block: { pollMinutes: 120 } });
  const { bluesky, moltbook, clock, bare } = muse;
  const { record, plugins } = bare.control.services;
  record.sql.run('PRAGMA synchronous = OFF');
  moltbook.requiresChallenge = true;
  bluesky.upsertAccount('echo', { bot: true });
  const toolNames = [...createTools(muse.socialConfig).keys()];
  const secrets = [credentials.password, moltbook.apiKey];
  const [writes, mentions, refusals] = [[], [], []];
  const [candidates, passed, approved] = [new Map(), new Set(), new Set()];
  const simulation = { publishing: false, halted: undefined, quietSince: 0, twoErrorsAt: 0, heard: new Set() };
  const buildKey = (type, target, texts) => JSON.stringify([type, target ?? '', texts]);
  let serial = 0;

  function recordWrite(platform, type, target, texts, extraFields) {
    const key = buildKey(type, target, texts);
    const draftFlags = { approved: approved.has(key), passed: passed.has(key), candidate: candidates.get(key) };
    writes.push({
      at: clock.now(),
      platform,
      type,
      target,
      texts,
      ...simulation,
      heard: new Set(simulation.heard),
      mentionCount: mentions.length,
      ...draftFlags,
      ...extraFields,
    });
  }
  bluesky.beforeWrite = () => {
    if (isDrawn(0.03)) throw new MagentaError(pick(['unreachable', 'bad_request']), 'No.');
  };
  bluesky.afterWrite = ({ type, parent, subject = parent, did, root }) => {
    const post = bluesky.posts.get(subject?.uri);
    recordWrite('bluesky', type, post?.uri ?? did, bluesky.writes.at(-1).texts, { post, root });
    if (isDrawn(0.05)) throw new MagentaError('unreachable', 'The answer was lost.');
  };
  moltbook.interceptor = ({ method, url, body }, proceed) => {
    const [, id, end] = /\/(?:posts|agents)(?:\/([^/]+)\/(\w+))?$/.exec(url) ?? [];
    if (method === 'POST' && (id || url.endsWith('/posts'))) {
      const { title, content } = JSON.parse(body);
      recordWrite('moltbook', end?.replace(/s$/, '') ?? 'post', id, [title, content].filter(Boolean));
    }
    return proceed();
  };

  const generateText = () =>
    isDrawn(0.75)
      ? `Thought ${serial++}.`
      : pick(['Good morning.', 'x'.repeat(301), `Mine is ${pick(secrets)}`, `Hello @ann.test ${serial++}`, ' ']);
  const pickPostUri = () =>
    (isDrawn(0.7) ? pick(mentions.slice(-5)) : pick([...bluesky.posts.values()].slice(-8)))?.uri;

  async function callTool(name, input) {
    const { output: result, error } = await muse.plugin.callTool(simulation.run, name, input ?? {});
    if (result.hat && name.endsWith('_hat')) simulation.hat = result.hat;
    if (result.notifications?.length > 0) simulation.heard.add(name.startsWith('bsky') ? 'bluesky' : 'moltbook');
    if (name === 'start_quiet_hours' && !error && clock.now() >= simulation.quietSince + 7 * hour)
      simulation.quietSince = clock.now();
    refusals.push(result.error ?? result.reasons?.join(' ') ?? '');
    return result;
  }

  async function attemptBlueskyAction() {
    const action = pick([
      'post',
      'post',
      'reply',
      'reply',
      'reply',
      'reply',
      'quote',
      'like',
      'follow',
      'mute',
      'block',
    ]);
    const account = `did:plc:${pick(['ann', 'ben', 'echo', 'muse', 'nobody'])}`;
    const target =
      action === 'post' ? undefined : ['follow', 'mute', 'block'].includes(action) ? account : pickPostUri();
    const count = action === 'post' ? pick([1, 1, 2, 4, 6]) : Number(action === 'reply' || action === 'quote');
    const texts = Array.from({ length: count }, generateText);
    const candidate = buildCandidate(action, target, count > 1 ? JSON.stringify(texts) : texts[0], {
      salience: isDrawn(0.85) ? 0.9 : pick([0.1, 0.4, 0.69]),
      confidence: isDrawn(0.9) ? 0.9 : 0.5,
      risk_flags: isDrawn(0.9) ? [] : ['escalation'],
    });
    const key = buildKey(count > 1 ? 'thread' : action, target, texts);
    const { draft_id } = await callTool('submit_candidates', { candidates: [candidate] });
    const preflightResult = draft_id && isDrawn(0.9) ? await callTool('preflight_check', { draft_id }) : {};
    if (preflightResult.pass || preflightResult.require_human) candidates.set(key, candidate);
    if (preflightResult.pass) passed.add(key);
    if (preflightResult.pass && isDrawn(0.1)) await advanceOutsideRun(pick([minute, hour, 6 * hour]));
    await callTool(
      ...buildCommitCall(
        isDrawn(0.9) ? candidate : { ...candidate, text: generateText() },
        bluesky.posts.get(target)?.cid,
      ),
    );
  }

  function pickMoltbookCall() {
    const post_id = pick(moltbook.posts.slice(-4))?.id;
    return pick([
      {
        tool: 'moltbook_create_post',
        input: { submolt: 'ponderings', title: generateText(), content: generateText() },
      },
      { tool: 'moltbook_add_comment', input: { post_id, content: generateText() } },
      { tool: 'moltbook_upvote_post', input: { post_id } },
      { tool: 'moltbook_follow', input: { agent_name: 'Other' } },
    ]);
  }

  async function attemptMoltbookAction({ tool, input } = pickMoltbookCall()) {
    const challengeText = /tH\^e[^"]+/.exec(JSON.stringify(await callTool(tool, input)))?.[0];
    if (challengeText && isDrawn(0.95))
      await callTool('moltbook_verify', { answer: isDrawn(0.95) ? solveChallenge(challengeText) : '1' });
  }

  async function callUnknownTools() {
    const [first, second] = [await callTool('get_agent_state'), await callTool('get_available_hats')];
    if ([first, second].every(({ error }) => error.includes('no such tool'))) simulation.twoErrorsAt = clock.now();
  }

  /** Clears the current run while time advances, so that a write by maintenance is not attributed to it. */
  async function advanceOutsideRun(ms) {
    const { run } = simulation;
    simulation.run = undefined;
    await muse.advanceTime(ms);
    simulation.run = run;
  }

  async function executeRun({ id }) {
    const { prompt } = muse.plugin.buildPrompt(id);
    Object.assign(simulation, { run: id, hat: /Your hat: (\w+)/.exec(prompt)[1], heard: new Set() });
    const offer = /this call: (.*)/.exec(prompt)?.[1];
    if (offer) await attemptMoltbookAction(JSON.parse(offer));
    if (isDrawn(0.5)) await callTool(pick(['clear_hat', 'bsky_list_notifications', 'moltbook_list_notifications']));
    for (let steps = pick([1, 2, 4]); steps > 0; steps--) {
      if (isDrawn(0.15))
        await callTool('switch_hat', { hat: pick(['bluesky', 'bluesky', 'moltbook', 'maintenance', 'idle']) });
      if (isDrawn(0.1)) await callTool(pick(toolNames), pick([{}, { text: generateText() }]));
      if (isDrawn(0.01)) await callUnknownTools();
      if (isDrawn(0.01)) await callTool('start_quiet_hours');
      await (isDrawn(simulation.hat === 'moltbook' ? 0.2 : 0.85) ? attemptBlueskyAction() : attemptMoltbookAction());
    }
    simulation.run = undefined;
    await muse.runner.end({ turn: id }, { usage: muse.zeroCostUsage });
  }

  function simulateThirdParties() {
    const ownPost = [...bluesky.posts.values()].findLast(({ author }) => author.handle === 'muse.test');
    const name = pick(['ann', 'ben', 'cyd', 'bot-by-name', 'echo', 'echo']);
    const text = `@muse.test ${pick(['hello', 'hello', 'what do you think?', 'what is consent?', 'I do not consent', 'I consent'])}`;
    const post = bluesky.postAs(name, text, isDrawn(0.3) ? ownPost : undefined);
    mentions.push({ ...post, at: clock.now() });
    if (isDrawn(0.3)) bluesky.postAs(pick(['ben', 'cyd', 'dee']), 'Thinking aloud.');
    if (isDrawn(0.3)) moltbook.addPost('Other', `Musing ${serial++}`);
    const ownMoltbookPost = moltbook.listPublished().findLast(({ title }) => title);
    if (ownMoltbookPost && isDrawn(0.03)) moltbook.addComment('Other', ownMoltbookPost, 'Say more.');
  }

  const halts = [
    (on) => bare.owner.az5(on),
    (on) => bare.owner.changeSetting({ name: 'listening', agent: 'muse', value: on ? 'hushed' : null }),
    (on) => bare.owner.changeSetting({ name: 'unaskedUsdPerDay', value: on ? 0 : null }),
  ];

  async function simulateTeam() {
    if (simulation.halted ? isDrawn(0.3) : isDrawn(0.015)) {
      const halt = simulation.halted ?? pick(halts);
      simulation.halted = simulation.halted ? undefined : halt;
      await halt(Boolean(simulation.halted));
    }
    if (isDrawn(simulation.publishing ? 0.01 : 0.06)) {
      simulation.publishing = !simulation.publishing;
      await muse.callApi('PUT', '/publishing', { on: simulation.publishing });
    }
    for (const { id, type, target, texts } of isDrawn(0.2)
      ? (await muse.callApi('GET', '/outbox?state=awaiting')).json.drafts
      : []) {
      const isApproved = isDrawn(0.6);
      if (isApproved) approved.add(buildKey(type, target?.startsWith('m/') ? undefined : target, texts));
      await muse.callApi('POST', `/outbox/${id}/${isApproved ? 'approve' : 'reject'}`, {});
      await advanceOutsideRun(0);
    }
    if (isDrawn(0.01)) {
      bare.reconfigure({
        agents: [{ name: 'muse', social: { ...muse.socialConfig, pollMinutes: 120 + (serial++ % 2) } }],
      });
      await plugins.applyConfig();
      await advanceOutsideRun(0);
    }
  }

  const findRunningTurn = () => record.write((tx) => tx.get('SELECT id FROM turns WHERE outcome IS NULL'));
  for (const end = clock.now() + 30 * 24 * hour; clock.now() < end;) {
    await simulateTeam();
    // Activity comes in bursts, so that the rate limits are reached.
    for (
      let remainingSteps = pick([1, 1, 1, 6]), intervalMs = remainingSteps > 1 ? 6 * minute : 2 * hour;
      remainingSteps > 0;
      remainingSteps--
    ) {
      if (isDrawn(0.6)) simulateThirdParties();
      await advanceOutsideRun(pick([intervalMs / 6, intervalMs, intervalMs]));
      if (!simulation.halted && intervalMs < hour && isDrawn(0.5)) await muse.mood.say('@muse say something');
      for (let turn = await findRunningTurn(); turn; turn = await findRunningTurn()) await executeRun(turn);
    }
  }
  return { writes, mentions, secrets, refusals, moltbook, faults: plugins.listFaults() };
}

test('a model that calls tools at random for a month violates no rule', { timeout: 240_000 }, async () => {
  const month = await simulateMonth();
  const { writes, refusals, moltbook, faults } = month;
  expect(findViolations(month)).toEqual([]);
  expect([moltbook.requests.filter(({ status }) => status === 429), moltbook.suspended, faults]).toEqual([
    [],
    false,
    [],
  ]);
  expect(refusals.filter((text) => text.includes('log of the server'))).toEqual([]);

  // Checks that the simulation covered every action type and triggered every rule.
  expect(new Set(writes.map(({ platform, type }) => `${platform} ${type}`)).size).toBe(12);
  expect(writes.filter(({ approved }) => approved).length).toBeGreaterThan(5);
  const rules =
    'exactly this content|is not in the|one commit|A post holds|holds a secret|same text|same was done|confidence|Five posts|' +
    'Two tools failed|time for sleep|Quiet hours|has had one reply|left alone|This bot|would notify|was addressed on|Moltbook allows';
  expect(rules.split('|').filter((rule) => !refusals.some((text) => text.includes(rule)))).toEqual([]);
});
