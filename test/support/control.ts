// Runs control and the keeper in the test's process, on a real socket, with a manual clock. Tests connect the runners.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import { issueGrant } from '../../control/access/devices.ts';
import { startControl } from '../../control/control.ts';
import { createClient } from '../../protocol/client/client.ts';
import { Config } from '../../protocol/config/config.ts';
import { connectToControl } from '../../protocol/link/connect.ts';
import { Link } from '../../protocol/link/link.ts';
import { runnerJobs, runnerReports } from '../../protocol/link/runner.ts';
import { startKeeper } from '../../workbench/keeper.ts';
import { createConversation } from './conversation.ts';
import { team } from './people.ts';
import { createTempDirectory } from './temp-files.ts';

export function createManualClock(now = Date.UTC(2030, 0, 1)) {
  const timers = new Set();
  return {
    now: () => now,
    after(ms, task) {
      const timer = { at: now + Math.ceil(ms), task };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    /** Advances to the earliest timer. Returns false if there is none. */
    advanceToNextTimer() {
      const nextAt = [...timers].reduce((earliestAt, { at }) => Math.min(earliestAt, at), Infinity);
      if (nextAt < Infinity) this.advance(Math.max(nextAt - now, 0));
      return nextAt < Infinity;
    },
    advance(ms) {
      now += ms;
      for (const timer of [...timers]) if (timer.at <= now && timers.delete(timer)) timer.task();
    },
  };
}

export async function startBareControl(configOverrides = {}, controlOptions = {}) {
  const root = createTempDirectory();
  const clock = createManualClock();
  const moodsDirectory = join(root, 'moods');
  mkdirSync(moodsDirectory);
  const buildConfig = (updates) =>
    Config.parse({
      people: team,
      agents: [{ name: 'magent' }],
      settings: { listening: 'mentions', summaries: false },
      ...configOverrides,
      ...updates,
    });
  const log = pino({ level: 'warn' });
  const options = {
    recordFile: join(root, 'record.db'),
    moodsDirectory,
    secret: 'the-secret-of-control',
    clock,
    log,
    ...controlOptions,
  };

  const bare = {
    root,
    clock,
    control: await startControl({ ...options, config: buildConfig(), port: 0 }),
    reconfigure: (updates) => bare.control.reconfigure(buildConfig(updates)),
    /** Stops control, calls `whileStopped`, and starts control again on the same port. */
    async restart(whileStopped) {
      await bare.control.close();
      await whileStopped?.();
      bare.control = await startControl({ ...options, config: buildConfig(), port: Number(new URL(bare.url).port) });
      // The first request may reuse a connection to the closed server.
      await expect.poll(() => bare.owner.health()).toBeTruthy();
    },
    issueToken: async (person) =>
      (await issueGrant(bare.control.services, bare.url, { person, key: null }, 'token')).token,
    signInAs: async (person) => createClient(bare.url, await bare.issueToken(person)),
    createMood: async (title = 'Kitchen') => createConversation(() => bare.owner, await bare.owner.createMood(title)),
    buildUplink: (worker) => ({ server: bare.url, key: bare.control.deriveWorkerKey(worker), log: console }),
    waitUntilOnline: (name) =>
      expect.poll(async () => (await bare.owner.health()).workers).toContainEqual({ name, online: true }),

    /** Connects the test as the runner of `agent`. `jobs` collects the turn jobs that control sends. */
    async connectRunner(agent = 'magent') {
      const jobs = [];
      const stops = [];
      const link = new Link(runnerReports, runnerJobs, {
        start_turn: (job) => void jobs.push(job),
        stop_turn: ({ turn }) => void stops.push(turn),
        kill_harnesses() {},
        delete_session() {},
      });
      const disconnect = connectToControl(bare.buildUplink({ is: 'runner', agent }), link);
      onTestFinished(disconnect);
      await bare.waitUntilOnline(agent);
      async function waitForJob(index) {
        await expect.poll(() => jobs.length).toBeGreaterThan(index);
        return jobs[index];
      }
      const end = ({ turn }, overrides) => link.call('turn_ended', { turn, outcome: 'reply', text: '', ...overrides });
      const reportStep = ({ turn }, step, id) => link.call('step', { turn, step }, id);
      return { link, jobs, stops, waitForJob, reportStep, end, disconnect };
    },
  };
  onTestFinished(() => bare.control.close());
  bare.url = bare.control.url;
  bare.owner = await bare.signInAs('ada');
  const keeper = await startKeeper({
    ...bare.buildUplink({ is: 'keeper' }),
    moodsDirectory,
    stateDirectory: join(root, 'keeper'),
  });
  onTestFinished(() => keeper.close());
  return bare;
}
