import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { mainFile } from '../support/magenta.ts';
import { startCliFixture } from './cli-fixture.ts';

test('an MCP client reads a private server over stdio, also after a restart', async () => {
  const { bare, env, mood } = await startCliFixture({ public: false });
  await mood.say('The oven is at 230.');
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [mainFile, 'mcp'], env }));
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('search_messages');
  const readMood = () => client.callTool({ name: 'read_mood', arguments: { mood: mood.slug } });
  expect((await readMood()).content[0].text).toContain('The oven is at 230.');
  await bare.restart(() => expect(readMood()).rejects.toThrow('did not answer'));
  expect((await readMood()).content[0].text).toContain('The oven is at 230.');
});
