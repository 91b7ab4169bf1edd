// A scripted Messages API on loopback. The harness that calls it is real.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const getContentBlocks = (message) =>
  typeof message.content === 'string' ? [{ type: 'text', text: message.content }] : message.content;

const joinBlockText = (blocks) =>
  typeof blocks === 'string' ? blocks : (blocks ?? []).map((block) => block.text ?? '').join('\n');

/**
 * Builds the argument of a script. `prompt` is the newest user text, `results` are the tool results after it, and `all`
 * is the system prompt and all messages, as JSON.
 */
function parseModelRequest(body, headers) {
  const userMessages = body.messages.filter((message) => message.role === 'user').map(getContentBlocks);
  const lastTextIndex = userMessages.findLastIndex((blocks) => blocks.every((block) => block.type !== 'tool_result'));
  const lastPostsIndex = userMessages.findLastIndex((blocks) => joinBlockText(blocks).includes('<posts>'));
  const promptIndex = Math.max(lastTextIndex, lastPostsIndex);
  return {
    body,
    headers,
    prompt: joinBlockText(userMessages[promptIndex]),
    results: userMessages
      .slice(promptIndex + 1)
      .flat()
      .filter((block) => block.type === 'tool_result')
      .map((block) => ({ text: joinBlockText(block.content), error: block.is_error === true })),
    tools: (body.tools ?? []).map((tool) => tool.name),
    all: JSON.stringify([body.system, body.messages]),
  };
}

async function streamBlock(sendEvent, index, block) {
  const sendDelta = (fields) => sendEvent({ type: 'content_block_delta', index, delta: fields });
  const startBlock = (content_block) => sendEvent({ type: 'content_block_start', index, content_block });
  const toChunks = (value) => (typeof value === 'string' ? [value] : value);
  if (block.tool) {
    startBlock({ type: 'tool_use', id: `toolu_${randomUUID().replaceAll('-', '')}`, name: block.tool, input: {} });
    sendDelta({ type: 'input_json_delta', partial_json: JSON.stringify(block.input ?? {}) });
  } else if (block.thinking) {
    startBlock({ type: 'thinking', thinking: '', signature: '' });
    for await (const thinking of toChunks(block.thinking)) sendDelta({ type: 'thinking_delta', thinking });
    sendDelta({ type: 'signature_delta', signature: 'c2NyaXB0ZWQ=' });
  } else {
    startBlock({ type: 'text', text: '' });
    for await (const text of toChunks(block.text)) sendDelta({ type: 'text_delta', text });
  }
  sendEvent({ type: 'content_block_stop', index });
}

async function sendReply(response, request, reply) {
  if (reply.status) {
    response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
    const error = { type: reply.type ?? 'invalid_request_error', message: reply.message };
    return response.end(JSON.stringify({ type: 'error', error }));
  }
  const blocks = typeof reply === 'string' ? [{ text: reply }] : [reply].flat();
  const usage = { input_tokens: 1000, output_tokens: 100, ...blocks.find((block) => block.usage)?.usage };
  const sendEvent = (event) => response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model: request.body.model };
  sendEvent({ type: 'message_start', message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } });
  for (const [index, block] of blocks.entries()) await streamBlock(sendEvent, index, block);
  const stop_reason = blocks.some((block) => block.tool) ? 'tool_use' : 'end_turn';
  sendEvent({ type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage });
  sendEvent({ type: 'message_stop' });
  response.end();
}

/**
 * `model.script` maps a request to a reply: a string, a block or an array of blocks, or `{ status, message }` for an
 * error. A block is `{ text }`, `{ thinking }` or `{ tool, input }`. Text may be a sync or async iterable of chunks.
 */
export async function startModel(script = () => 'Done.') {
  const server = createServer(async (incoming, response) => {
    if (new URL(incoming.url, 'http://model').pathname !== '/v1/messages') return response.writeHead(404).end();
    const body = await json(incoming).catch(() => undefined);
    if (!body) return response.destroy();
    const request = parseModelRequest(body, incoming.headers);
    model.requests.push(request);
    await sendReply(response, request, await model.script(request));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const model = {
    script,
    requests: [],
    url,
    /** The environment variables that make a harness use this model. */
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy-key-for-the-scripted-model',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
  return model;
}

/** Returns a script that replies with `replies[n]` after n tool results in a turn. The last reply repeats. */
export const createStepScript =
  (...replies) =>
  (request) =>
    replies[Math.min(request.results.length, replies.length - 1)];

/** Returns a promise that never settles, to stall a reply. */
export const waitForever = () => new Promise(() => {});
