import { describe, expect, test } from 'vitest';
import { startRecordingProxy } from '../../support/http-proxy.ts';
import { createStepScript } from '../../support/model.ts';
import { startDriver } from './fixture.ts';
import { setups } from './setups.ts';

describe.each(Object.keys(setups))('%s', (name) => {
  test("with HTTP_PROXY set, a turn has control's tools, and no local request goes to the proxy", async () => {
    const { open, model, launch, listMoods } = await startDriver(name);
    const proxy = await startRecordingProxy();
    model.script = createStepScript(listMoods, 'Done.');
    Object.assign(launch.env, proxy.env, { no_proxy: 'intranet.test' });
    const session = open();
    expect(await session.ask('hello')).toMatchObject({ end: 'done' });
    expect(session.listEvents('tool_result')).toMatchObject([
      { error: false, text: expect.stringContaining('kitchen') },
    ]);
    expect(proxy.targets.filter((target) => target.includes('127.0.0.1'))).toEqual([]);
  });

  test('a turn whose MCP connection fails reports that cause, and does not call the model', async () => {
    const { open, model, launch } = await startDriver(name);
    const failingServer = await startRecordingProxy();
    for (const mcp of [
      { ...launch.mcp, token: 'mgt_unknown' },
      { ...launch.mcp, url: `${failingServer.url}/mcp` },
    ]) {
      const result = await open(undefined, { mcp }).ask('hello');
      expect(result).toMatchObject({ end: 'failure', text: expect.stringContaining(`MCP server at ${mcp.url}`) });
      expect(result.text).not.toContain(mcp.token);
    }
    expect(model.requests).toEqual([]);
  });
});
