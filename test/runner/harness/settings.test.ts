// What an agent's settings add to any harness, through a whole server.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { mainFile, startMagenta } from '../../support/magenta.ts';
import { createStepScript, waitForever } from '../../support/model.ts';
import { requireHarnessCommand, startMagentaWith } from './fixture.ts';
import { setups } from './setups.ts';

test.each(Object.keys(setups))(
  "chosen for one Mood, %s catches up, has the agent's MCP servers, and forgets a deleted post",
  async (name) => {
    const setup = setups[name];
    const command = requireHarnessCommand(setup);
    const magenta = await startMagenta();
    const env = { ...magenta.model.env, ...setup.prepare(magenta.agentHome, magenta.model) };
    const mcpServers = {
      extra: { command: process.execPath, args: [mainFile, 'mcp'], env: { MAGENTA_SERVER: magenta.url } },
    };
    await magenta.reconfigure({
      sandbox: { read: [process.cwd()] },
      agents: [{ name: 'magent', env, mcpServers, commands: command && { [setup.harness]: command } }],
    });
    const mood = await magenta.createMood();
    const post = await mood.say('the word is zebrafish');
    await mood.ask('@magent hello', await magenta.signInAs('bob'));
    expect(magenta.model.requests.at(-1).tools.join()).not.toContain('extra');
    await mood.ask('@magent hello');

    await magenta.owner.changeSetting({ name: 'harness', value: setup.harness, mood: mood.slug });
    magenta.model.script = createStepScript({ tool: setup.listMoods.tool.replace('magenta', 'extra') }, 'Listed.');
    const turn = await mood.ask('@magent list them');

    expect(turn.filterByKind('tool_result')).toMatchObject([
      { error: false, text: expect.stringContaining('kitchen') },
    ]);
    expect(magenta.model.requests.at(-1).all).toContain('zebrafish');
    expect(turn.filterByKind('notice').map(({ text }) => text)).toEqual(
      command ? [expect.stringContaining(`now runs on ${setup.harness}`)] : [],
    );

    await magenta.owner.erase(post.id);
    const searchFiles = () => execa('grep', ['-rl', 'zebrafish', magenta.root], { reject: false });
    await expect.poll(async () => (await searchFiles()).stdout).toBe('');
    if (setup.harness !== 'acp') return;
    const session = (await mood.events('heap_started')).at(-1).session;
    // The driver's note of the session goes last.
    await expect.poll(() => readdirSync(join(magenta.home, 'runners/magent/acp'))).toEqual([]);
    const exported = await execa(command[0], ['export', session], {
      env: { ...magenta.env, ...env, HOME: magenta.agentHome },
      extendEnv: false,
      reject: false,
      stdin: 'ignore',
      all: true,
    });
    expect(exported.all).toMatch(/not found/i);
  },
);

test.each(['Claude Code', 'Pi'])(
  'a turn of %s is stopped once it has spent the budget, and no sooner',
  async (name) => {
    const magenta = await startMagentaWith(name);
    const mood = await magenta.createMood();
    const expensiveCall = { ...setups[name].bash('true'), usage: { output_tokens: 200_000 } };
    magenta.model.script = createStepScript(expensiveCall, 'Done.');
    const { costUsd } = (await mood.ask('@magent one')).end.usage;
    await magenta.owner.changeSetting({ name: 'mentionUsdPerDay', value: Math.round(costUsd * 2.5) });
    // The next process resumes a session that has its own past costs.
    await magenta.stop();
    await magenta.start();
    expect((await mood.ask('@magent two')).end.outcome).toBe('reply');

    magenta.model.script = ({ results }) => (results.length > 0 ? waitForever() : expensiveCall);
    const { end, filterByKind } = await mood.ask('@magent three');

    expect(end).toMatchObject({ outcome: 'stop', text: expect.stringMatching(/its \$\d+ a day is spent/) });
    expect(filterByKind('turn_spent')[0].usd).toBeCloseTo(costUsd, 1);
    await mood.say('@magent four');
    expect(await mood.waitForEvents('hold')).toContainEqual(expect.objectContaining({ reason: 'budget' }));
  },
);
