// FAULTS sets the number of faults, and SEED selects them. By default each kind occurs once.
import * as fc from 'fast-check';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { startModel } from '../support/model.ts';
import { createTestRequiring } from '../support/programs.ts';
import { createTempDirectory } from '../support/temp-files.ts';
import { createChecks, measureProcesses, readRecord } from './checks.ts';
import { killProcess } from './disk.ts';
import { createFaults, scheduleFaults } from './faults.ts';
import { generateModelResponse, pollOptions, prepareLoad } from './load.ts';
import { createRandom } from './random.ts';
import { startServer } from './server.ts';
import { createViolations } from './violations.ts';

const faultCount = Number(process.env.FAULTS ?? 0);
const { seed } = fc.readConfigureGlobal();
const test = createTestRequiring('unshare', 'nsenter', 'fallocate', 'git');

const countOccurrences = (values) =>
  Object.fromEntries(
    Map.groupBy(values, String)
      .entries()
      .map(([value, occurrences]) => [value, occurrences.length]),
  );

test(
  'under load and faults nothing is lost, duplicated or leaked, and each check can fail',
  async () => {
    const startTime = performance.now();
    const getElapsedSeconds = () => Math.round((performance.now() - startTime) / 1000);
    const root = createTempDirectory();
    const random = createRandom(seed);
    const plan = scheduleFaults(faultCount, random.split());
    const model = await startModel((request) => generateModelResponse(model.requests.pop() ?? request));
    onTestFinished(() => model.close());
    const server = await startServer(root, model);
    const injectedFaults = [];
    onTestFailed(() =>
      console.log(`Seed ${seed}, after: ${injectedFaults.join('; ')}\n${server.output().slice(-5000)}`),
    );
    const load = await prepareLoad(server, root, random.split());
    const injectFaults = createFaults(server, load, random.split(), (fault) => {
      injectedFaults.push(fault);
      if (faultCount > 0) console.log(`${getElapsedSeconds()} s: fault ${injectedFaults.length}, ${fault}`);
    });
    const baselines = new Map();
    const checks = createChecks(server, load, baselines);

    for (const faults of plan) {
      load.start();
      await injectFaults(faults);
      expect(checks.crashes()).toEqual([]);
      await load.rest();
      // A warm harness and its descendants may still be running. Once it is killed, none of them may remain.
      for (const { pid } of server.harnesses()) killProcess(pid);
      await expect.poll(checks.processes, pollOptions).toEqual([]);
      if (faults === plan.at(-1)) break;
      for (const [pid, usage] of await measureProcesses(server)) if (!baselines.has(pid)) baselines.set(pid, usage);
    }
    await server.disk.enlarge();
    for (const [name, check] of Object.entries(checks))
      await expect.poll(check, { ...pollOptions, message: name }).toEqual([]);

    const events = await readRecord(server, load.places);
    const filterEvents = (...kinds) => events.filter(({ kind }) => kinds.includes(kind));
    const { posts, files, refusals } = load.ledger;
    const summary = {
      faults: countOccurrences(plan.flat()),
      events: events.length,
      posts: posts.length,
      refusals,
      mentions: filterEvents('turn_started').flatMap((turn) => turn.posts).length,
      turns: countOccurrences([
        ...filterEvents('turn_ended').map(({ outcome }) => outcome),
        ...filterEvents('turn_resumed').map(() => 'resumed'),
      ]),
      operations: countOccurrences(
        filterEvents('thread_closed', 'thread_moved', 'operation_failed').map(({ kind }) => kind),
      ),
      files: files.length,
      processes: [...(await measureProcesses(server))].map(([pid, current]) => {
        const baseline = baselines.get(pid);
        const memory = [baseline, current].map(({ megabytes }) => megabytes.toFixed(1)).join(' to ');
        return `${current.name}: ${memory} MB, ${baseline.descriptors} to ${current.descriptors} descriptors`;
      }),
    };
    if (faultCount > 0) console.log(`Seed ${seed}, ${getElapsedSeconds()} s`, summary);

    const violations = createViolations(server, load);
    expect(new Set(violations.map(([name]) => name))).toEqual(new Set(Object.keys(checks)));
    for (const [name, expectedText, injectViolation] of violations) {
      await injectViolation();
      await expect.poll(checks[name], pollOptions).toContainEqual(expect.stringContaining(expectedText));
    }

    await server.end('SIGTERM');
    await expect.poll(() => server.disk.processes(), pollOptions).toMatchObject([{ command: 'sleep 3000' }]);
    expect(checks.crashes()).toHaveLength(1);
  },
  600_000 + faultCount * 15_000,
);
