// Starts control with the social plug-in and a manual clock. The test acts as the runner, and calls tools over MCP.
import { expect } from 'vitest';
import { socialPlugin as source } from '../../../cli/plugins.ts';
import { startSocialPlugin } from '../../../social/plugin.ts';
import { createManualClock, startBareControl } from '../control.ts';
import { createConversation } from '../conversation.ts';
import { sendRequest } from '../http.ts';
import { createInMemoryBluesky } from './bluesky-in-memory.ts';
import { createFakeMoltbook } from './moltbook.ts';

export const credentials = { password: 'pelican-brief-marmalade', apiKey: 'walrus-teapot-gondola' };

/** These URLs are never requested: the in-memory Bluesky client and the fake Moltbook replace them. */
export const platformConfigs = {
  bluesky: {
    handle: 'muse.test',
    password: credentials.password,
    service: 'http://bluesky.invalid',
    plc: 'http://plc.invalid',
  },
  moltbook: { apiKey: credentials.apiKey, url: 'http://moltbook.invalid/api/v1' },
};

/**
 * Starts the agent `muse` with `socialConfig` as its `social:` block, at 18:00 in Chicago. `bluesky` replaces the
 * client, `config` is the rest of magenta.yaml, and the other options are passed to control.
 */
export async function startSocialAgent(socialConfig = platformConfigs, { bluesky, config, ...options } = {}) {
  const latest = {};
  const now = () => options.clock.now();
  options.clock ??= createManualClock();
  if (socialConfig.bluesky?.service === platformConfigs.bluesky.service) bluesky ??= createInMemoryBluesky(now);
  if (socialConfig.moltbook?.url === platformConfigs.moltbook.url)
    options.httpClient ??= Object.assign(createFakeMoltbook(now), { apiKey: socialConfig.moltbook.apiKey }).httpClient;
  const start = async (host, settings) => (latest.plugin = await startSocialPlugin(host, settings, bluesky));
  const bare = await startBareControl(
    { agents: [{ name: 'muse', social: socialConfig }], ...config },
    { plugins: [{ ...source, start }], ...options },
  );
  const tokens = new Map();
  const runner = await bare.connectRunner('muse');
  const slug = latest.plugin.social.getMoodSlug();
  let jobIndex = 0;

  async function callMcp(token, method, params) {
    const {
      content: text,
      json,
      status,
    } = await sendRequest(bare.url, 'POST', '/mcp', {
      headers: { authorization: `Bearer ${token}`, accept: 'application/json, text/event-stream' },
      body: { jsonrpc: '2.0', id: 1, method, params },
    });
    return status === 200 ? json.result : { content: [{ text }] };
  }

  const agent = {
    bare,
    runner,
    slug,
    clock: options.clock,
    /** The usage of a turn that cost nothing. */
    zeroCostUsage: zeroCostUsage,
    mood: createConversation(() => bare.owner, { slug }),
    /** The plug-in's `SocialContext`. */
    get social() {
      return latest.plugin.social;
    },
    get plugin() {
      return latest.plugin;
    },
    /** Requests `path` under /api/social/muse as `person`. Resolves with `{ status, json }`. */
    async callApi(method, path = '', body = undefined, person = 'ada') {
      if (!tokens.has(person)) tokens.set(person, await bare.issueToken(person));
      const headers = { authorization: `Bearer ${tokens.get(person)}` };
      return sendRequest(bare.url, method, `/api/social/muse${path}`, { headers, body });
    },
    /** Waits for the runner's next turn. `call` resolves with the tool's result, which is `{ error }` on failure. */
    async waitForRun() {
      const job = await runner.waitForJob(jobIndex++);
      return {
        job,
        listTools: async () => (await callMcp(job.token, 'tools/list')).tools.map(({ name }) => name),
        call: async (name, input = {}) =>
          JSON.parse((await callMcp(job.token, 'tools/call', { name, arguments: input })).content[0].text),
        end: (overrides) => runner.end(job, { usage: zeroCostUsage, ...overrides }),
      };
    },
    /** Takes the run that a signal has started, or starts one with a trusted mention. Then switches to `hat`. */
    async startRun(hat = 'none') {
      await bare.control.services.record.write(() => {});
      if (!(await bare.owner.mood(slug)).turns.length) await bare.owner.say(slug, '@muse go on');
      const run = await agent.waitForRun();
      const hatResult = await (hat === 'none' ? run.call('clear_hat') : run.call('switch_hat', { hat }));
      expect(hatResult).toMatchObject({ hat });
      return run;
    },
  };
  return agent;
}

const zeroCostUsage = {
  model: 'scripted',
  inputTokens: 1,
  outputTokens: 1,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  costUsd: 0,
};
