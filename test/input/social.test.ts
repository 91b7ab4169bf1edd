import { expect, test } from 'vitest';
import { sendRequest } from '../support/http.ts';
import { startFuzzFixture } from './fuzz-fixture.ts';
import { rounds } from './input-generator.ts';

test("no call of a plug-in's tool causes an internal error, in any hat", { timeout: 300_000 * rounds }, async () => {
  const { bare, dice, faults, tryOut } = await startFuzzFixture();
  const runner = await bare.connectRunner('muse');
  const { mood } = (await sendRequest(bare.url, 'GET', '/api/plugins')).json.plugins[0];
  const headers = { accept: 'application/json, text/event-stream' };

  async function callMcp(method, params) {
    const body = dice.wire(
      { jsonrpc: '2.0', id: 1, method, params },
      { broken: 0, deep: params?.arguments?.hat || !params ? 0 : 0.04 },
    );
    const { status, content } = await sendRequest(bare.url, 'POST', '/mcp', {
      token: runner.jobs.at(-1).token,
      headers,
      body,
    });
    if (status >= 500) throw new Error(content);
    const { result, error } = JSON.parse(content.match(/(?<=^data: ).*/gm)?.at(-1) ?? content);
    if (error?.code === -32_603 && !error.message.includes('"code"')) throw new Error(error.message);
    return result;
  }

  /** A run may have ended by its commit, or by its count of errors. */
  async function switchHat(hat) {
    while (
      runner.jobs.length === 0 ||
      (await callMcp('tools/call', { name: 'switch_hat', arguments: { hat } })).isError
    ) {
      const jobCount = runner.jobs.length;
      if (jobCount > 0) await runner.end(runner.jobs.at(-1));
      await bare.owner.say(mood, '@muse go on');
      await runner.waitForJob(jobCount);
      if (!hat) return;
    }
  }

  await switchHat();
  const { inputSchema } = (await callMcp('tools/list')).tools.find(({ name }) => name === 'switch_hat');
  const [attempted, succeeded] = [new Set(), new Set()];
  for (const hat of inputSchema.properties.hat.enum) {
    await switchHat(hat);
    const tools = (await callMcp('tools/list')).tools.filter(({ name }) => !attempted.has(name));
    for (let round = 0; round < 5 * rounds; round++) {
      for (const { name, inputSchema } of tools) {
        const input = dice.near(inputSchema);
        await switchHat(hat);
        await tryOut(`${name} ${JSON.stringify(input)}`, async () => {
          const result = await callMcp('tools/call', { name, arguments: input });
          attempted.add(name);
          if (result && !result.isError) succeeded.add(name);
        });
      }
    }
  }

  expect(faults).toEqual([]);
  expect(succeeded.size).toBeGreaterThan(10);
  expect((await sendRequest(bare.url, 'POST', '/api/verify', { token: bare.control.ownerToken })).json.faults).toEqual(
    [],
  );
});
