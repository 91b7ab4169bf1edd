// The invariants of the idle server. Each check resolves with a list of violations.
import { existsSync, readFileSync } from 'node:fs';
import { replyText } from './load.ts';

/** The growth allowed per process, for lazily compiled code, bounded caches and idle connections. */
const growthTolerance = { megabytes: 8, descriptors: 6 };

export async function readRecord({ client }, slugs) {
  const events = [];
  for (const slug of slugs) {
    for (let page = [{ seq: 0 }]; page.length > 0; events.push(...page))
      page = (await client.events(slug, { after: page.at(-1).seq, limit: 1000 })).events;
  }
  return events.sort((left, right) => left.seq - right.seq);
}

/** The memory and descriptors of control and each worker, by pid. */
export async function measureProcesses(server) {
  const measurements = Object.entries(server.pids()).map(async ([name, pid]) => [
    pid,
    { name, ...(await server.order(pid, 'measure')) },
  ]);
  return new Map(await Promise.all(measurements));
}

/** `baselines` maps each pid to its first measurement. */
export function createChecks(server, { ledger, readers, places: slugs, threads }, baselines) {
  const readEvents = () => readRecord(server, slugs);
  const createGrowthCheck = (metric) => async () =>
    [...(await measureProcesses(server))].flatMap(([pid, current]) => {
      const baseline = baselines.get(pid)?.[metric];
      return current[metric] <= baseline + growthTolerance[metric]
        ? []
        : [`${current.name} went from ${baseline} to ${current[metric]} ${metric}`];
    });

  return {
    /** Each acknowledged post is stored exactly once. */
    async posts() {
      const copies = Map.groupBy(await readEvents(), ({ text }) => text);
      return ledger.posts.flatMap(({ id, seq, text }) => {
        const matches = copies.get(text) ?? [];
        if (matches.length !== 1) return [`${id} is there ${matches.length} times`];
        return matches[0].seq === seq && matches[0].id === id ? [] : [`${id} is not the event that was acknowledged`];
      });
    },

    /** Each reader has received each event exactly once, in order. */
    async readers() {
      const seqs = (await readEvents()).map(({ seq }) => seq).join();
      return readers.flatMap(({ seen }, index) => (seen.join() === seqs ? [] : [`reader ${index}`]));
    },

    /** Each mention has exactly one outcome, with visible text. */
    async mentions() {
      const events = await readEvents();
      const steps = Map.groupBy(events, ({ turn }) => turn);
      const turns = events.filter(({ kind }) => kind === 'turn_started');
      const mentions = events.filter(({ by, wakes }) => by === 'person' && wakes?.length > 0);
      return mentions.flatMap(({ seq }) => {
        const turnEvents = turns.filter(({ posts }) => posts.includes(seq)).flatMap(({ id }) => steps.get(id) ?? []);
        const ends = turnEvents.filter(({ kind }) => kind === 'turn_ended');
        if (ends.length !== 1) return [`mention ${seq} has ${ends.length} outcomes`];
        const [{ outcome, text }] = ends;
        const isVisible = outcome === 'reply' ? turnEvents.some((step) => step.text === replyText) : text;
        return isVisible ? [] : [`mention ${seq} ended with outcome "${outcome}" and shows nothing`];
      });
    },

    /** Each file is in its thread's worktree, with its original content. */
    async files() {
      const getPath = await threads.locate();
      const isIntact = (file) => existsSync(getPath(file)) && readFileSync(getPath(file), 'utf8') === file.text;
      return ledger.files.filter((file) => !isIntact(file)).map(({ slug, name }) => `${name} of ${slug}`);
    },

    /** Only control and its workers are running. */
    processes() {
      const expected = Object.values(server.pids());
      return server.disk.processes().flatMap(({ pid, command }) => (expected.includes(pid) ? [] : [command]));
    },

    /** No process exited unexpectedly, and no request failed with an unexpected error code. */
    crashes: () => [
      ...ledger.surprises,
      ...[...server.output().matchAll(/^(The \w+ process .* ended \((?!SIGKILL).*|Node\.js v.*)$/gm)].map(
        ({ 0: line, index, input }) => input.slice(Math.max(0, index - 1500), index) + line,
      ),
    ],

    verify: async () => (await server.client.send('POST', '/api/verify', {})).faults,
    memory: createGrowthCheck('megabytes'),
    descriptors: createGrowthCheck('descriptors'),
  };
}
