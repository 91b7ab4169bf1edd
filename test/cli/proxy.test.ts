import { expect, test } from 'vitest';
import { buildNoProxyVariables } from '../../system/proxy-bypass.ts';
import { startRecordingProxy } from '../support/http-proxy.ts';
import { startMagenta } from '../support/magenta.ts';
import { createStepScript } from '../support/model.ts';

test('with a proxy in the environment, neither a turn nor a command sends it a local request', async () => {
  const proxy = await startRecordingProxy();
  const magenta = await startMagenta({
    env: proxy.env,
    script: createStepScript({ tool: 'mcp__magenta__list_moods' }, 'Listed.'),
  });
  const mood = await magenta.createMood();
  expect((await mood.ask('@magent list the Moods')).reply).toBe('Listed.');
  expect(await mood.events('tool_result')).toMatchObject([{ text: expect.stringContaining('kitchen') }]);

  // `say` uses node:http, and `login` uses fetch.
  for (const args of [
    ['say', 'kitchen', 'hello'],
    ['login', '--token'],
  ])
    expect((await magenta.run(args)).exitCode).toBe(0);
  expect(proxy.targets.filter((target) => target.includes('127.0.0.1'))).toEqual([]);
});

test.each([
  [{}, 'localhost,127.0.0.1,::1,172.30.60.1'],
  [{ NO_PROXY: 'a.test, localhost', no_proxy: '.b.test' }, 'a.test,localhost,.b.test,127.0.0.1,::1,172.30.60.1'],
  [{ no_proxy: '*' }, '*'],
])("%j is extended by loopback and by control's address on a host", (env, expected) => {
  expect(buildNoProxyVariables(env, 'http://172.30.60.1:2600/mcp')).toEqual({ NO_PROXY: expected, no_proxy: expected });
});
