// Times the tools at /mcp with the token of a running turn. The turns are real, and their model never responds.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deriveKey } from '../../../control/access/keys.ts';
import { eras } from '../support/history.ts';
import { createCommandTimer } from './commands.ts';
import { createRouteTimer, signInByKey } from './routes.ts';

function createToolTimer({ server, timed, callAs }, mood, tier) {
  const secret = readFileSync(join(server.env.MAGENTA_HOME, 'control.key'), 'utf8').trim();
  const call = callAs(deriveKey(secret, { is: 'harness', agent: 'magent', mood: mood.key, tier }));
  return (name, input = {}) =>
    timed(`tool ${name}`, async () => {
      const { result } = await call('/mcp', {
        jsonrpc: '2.0',
        id: 1,
        method: 'tools/call',
        params: { name, arguments: input },
      });
      const [{ text = '{}' }] = result.content;
      if (result.isError) throw new Error(text);
      return JSON.parse(text);
    });
}

export async function measureTurns(context) {
  const { server, random, slug, old, remote } = context;
  const callRoute = createRouteTimer(context);
  await callRoute('POST /mcp', { jsonrpc: '2.0', id: 1, method: 'tools/list' });
  const { name: repo } = await server.call(`/api/moods/${slug}/repos`, {
    url: remote,
    name: `app-${random.hex()}`,
    confirm: true,
  });
  const thread = await server.call(`/api/moods/${slug}/threads`, { title: random.hex() });
  await callRoute('POST /api/moods/{slug}/messages', { slug: thread.slug, text: '@magent have a look' });

  const callTool = createToolTimer(context, thread, 'full');
  await callTool('list_moods');
  await callTool('read_mood', { mood: slug });
  await callTool('read_mood', { mood: slug, from: old.at, steps: true });
  await callTool('read_mood', { mood: slug, from: new Date().toISOString() });
  await callTool('search_messages', { query: random.words(2), steps: random.chance(0.5) });
  await callTool('get_message_by_id', { id: old.id });
  await callTool('get_message_context', { id: old.id });
  await callTool('mentions_of_me');
  await callTool('get_context_heap', { id: old.id, limit: 200 });
  await callTool('get_era_summary', { era: random.pick(eras) });

  const { path } = await callTool('worktree', { repo });
  writeFileSync(join(path, 'picture.png'), context.image);
  const { posted } = await callTool('post_image', { path: join(path, 'picture.png') });
  await callTool('view_image', { hash: (await server.call(`/api/events/${posted}`)).attachments[0].hash });
  await context.workIn(path);
  await callTool('push_branch', { repo });
  const { slot } = await callTool('start_preview', { repo, command: 'sleep 60' });
  await callTool('list_previews');
  await callTool('stop_preview', { slot });
  await callRoute('POST /api/moods/{slug}/stop', { slug: thread.slug });
}

export async function measureLookTurns(context) {
  const callRoute = createRouteTimer(context);
  const mood = await context.server.call(`/api/moods/${context.slug}/threads`, { title: context.random.hex() });
  const { slug } = mood;
  await context.callAs(await signInByKey(context))(`/api/moods/${slug}/messages`, { text: '@magent have a look' });
  await createToolTimer(context, mood, 'look')('ask_for_tools', { request: 'Run the tests.' });
  const [{ id }] = (await context.server.call(`/api/moods/${slug}/events?kinds=tools_requested`)).events;
  await callRoute('POST /api/events/{id}/approve', { id });
  await createCommandTimer(context)(`approve ${id}`);
  await callRoute('PUT /api/settings', { mood: slug, name: 'summaries', value: true });
  await callRoute('POST /api/moods/{slug}/summary', { slug });
  // An archived Mood starts none of its pending turns.
  await callRoute('POST /api/moods/{slug}/archive', { slug });
  await callRoute('POST /api/moods/{slug}/stop', { slug });
}
