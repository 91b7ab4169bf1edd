// Simulates a week of a team's posts against the real record, settings and wake rules. The clock and runners are fakes.

import { EventEmitter } from 'node:events';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createMessageCommands } from '../../../control/chat/messages.ts';
import { TypingTracker } from '../../../control/chat/typing.ts';
import { tableSets } from '../../../control/control.ts';
import { eraseReplacedText } from '../../../control/moderation/erasure.ts';
import { setAz5 } from '../../../control/moderation/moderation.ts';
import { readEvents } from '../../../control/record/events.ts';
import { RecordStore } from '../../../control/record/record.ts';
import { findTurnById, listRunningTurns } from '../../../control/record/turns.ts';
import { changeSetting } from '../../../control/settings/changes.ts';
import { endTurn, recoverTurn, requestStop } from '../../../control/turns/turn-lifecycle.ts';
import { appendStep } from '../../../control/turns/turn-steps.ts';
import { Dispatcher } from '../../../control/wakes/dispatcher.ts';
import { isAuxiliary, isUnasked } from '../../../protocol/causes.ts';
import { Config } from '../../../protocol/config/config.ts';
import { createRedactor } from '../../../redaction/redactor.ts';
import { createManualClock } from '../../support/control.ts';

const [second, minute, hour, day] = [1000, 60_000, 3_600_000, 86_400_000];
const agents = ['magent', 're', 'blu'];
const limits = {
  unaskedUsdPerDay: 3,
  mentionUsdPerDay: 12,
  wakesPerHour: 10,
  considerationsPerHour: 3,
  hopLimit: 4,
  lookUsd: 0.5,
};
const config = Config.parse({
  people: ['ada', 'grace', 'bob', 'cy', 'di'].map((name, index) => ({ name, trusted: index < 2, admin: index === 0 })),
  agents: agents.map((name) => ({ name })),
  limits: { turnsAtOnce: 3 },
  settings: limits,
});

async function simulateWeek(seed) {
  const numbers = await fc.sample(fc.noBias(fc.nat(99_999)), { seed, numRuns: 5003 });
  let drawCount = 0;
  const drawRandom = () => numbers[drawCount++ % numbers.length] / 100_000;
  const pickRandom = (items) => items[Math.floor(drawRandom() * items.length)];

  const clock = createManualClock();
  const record = new RecordStore(':memory:', createRedactor(), clock, tableSets);
  const context = { record, clock, config: () => config, log: { error: expect.unreachable } };
  const instances = new Map(agents.map((agent) => [agent, '0']));
  const faults = { failingAgents: new Set() };

  function finishTurn(tx, turn) {
    const reportStep = (step) => appendStep(context, tx, turn, `${turn.id} ${drawCount++}`, step);
    const usage = {
      model: 'm',
      inputTokens: 1,
      outputTokens: 1,
      cacheReadTokens: 0,
      cacheWriteTokens: 0,
      costUsd: drawRandom() * (isAuxiliary(turn.cause) ? 0.02 : 0.4),
    };
    if (turn.stoppedBy) return endTurn(tx, turn, { outcome: 'stop', text: '' });
    if (faults.failingAgents.has(turn.agent) || drawRandom() < 0.03)
      return endTurn(tx, turn, { outcome: 'failure', text: 'Broke, @re @blu.' });
    if (isAuxiliary(turn.cause))
      return endTurn(tx, turn, { outcome: 'reply', text: pickRandom(['PASS', 'ASIDE: chat']), usage });
    const isSilent = isUnasked(turn.cause) && drawRandom() < 0.4;
    // Without the hop limit, these mentions would never end.
    reportStep(
      isSilent
        ? { kind: 'silence', text: 'No.' }
        : {
            kind: 'message',
            text: drawRandom() < 0.6 ? `Over to @${pickRandom(agents)} @${pickRandom(agents)}` : 'Done.',
          },
    );
    return endTurn(tx, turn, { outcome: isSilent ? 'silence' : 'reply', text: '', usage });
  }

  function scheduleTurnEnd(ms, id) {
    const { agent, runner } = findTurnById(record.sql, id);
    clock.after(ms, () =>
      record.write((tx) => {
        const turn = findTurnById(tx, id);
        if (turn.outcome || instances.get(agent) !== runner) return;
        finishTurn(tx, turn);
      }),
    );
  }

  const turns = {
    sendJob: (id) => scheduleTurnEnd(second + drawRandom() * 3 * minute, id),
    deleteTranscripts() {},
    haltRunners() {},
    stopTurn(tx, turn, author, reason) {
      requestStop(tx, turn, author, reason);
      scheduleTurnEnd(300, turn.id);
    },
  };
  let commands = {};
  let workers = new EventEmitter();
  let closeDispatcher = () => {};
  function startControl() {
    closeDispatcher();
    workers = Object.assign(new EventEmitter(), { findRunnerInstance: (agent) => instances.get(agent) });
    const typing = new TypingTracker(clock);
    const dispatcher = new Dispatcher(context, { workers, turns, typing, plugins: { listScheduledRuns: () => [] } });
    closeDispatcher = () => dispatcher.close();
    commands = createMessageCommands(context, {
      typing,
      eraseReplacedText: (tx, original, edit) => eraseReplacedText(tx, turns, original, edit),
    });
    dispatcher.handleConfigChange();
  }
  startControl();

  const slugs = Array.from({ length: 50 }, (_, index) => `m${index}`);
  await record.write((tx) =>
    slugs.map((slug) => tx.append('new', { kind: 'mood_created', author: 'ada', text: slug, slug })),
  );
  const buildCaller = (person) => ({ is: 'owner', person });
  const services = { ...context, turns };

  const disruptions = [
    startControl,
    () => {
      const agent = pickRandom(agents);
      instances.set(agent, `${drawCount}`);
      workers.emit('runnerConnected');
      return record.write((tx) => {
        for (const turn of listRunningTurns(tx).filter((turn) => turn.agent === agent)) {
          recoverTurn(tx, turn, instances.get(agent));
          tx.afterCommit(() => turns.sendJob(turn.id));
        }
      });
    },
    () => {
      const agent = pickRandom(agents);
      faults.failingAgents.add(agent);
      clock.after(drawRandom() * 5 * hour, () => faults.failingAgents.delete(agent));
    },
    () =>
      changeSetting(services, buildCaller(pickRandom(config.people)), {
        name: 'listening',
        value: 'hushed',
        agent: pickRandom(agents),
        mood: pickRandom(slugs.slice(0, 5)),
        minutes: 120,
      }),
    () => {
      clock.after(10 * minute, () => setAz5(services, 'ada', false, ''));
      return setAz5(services, 'ada', true, '');
    },
  ];

  const start = clock.now();
  for (let conversationIndex = 0; conversationIndex < 150; conversationIndex++) {
    const [slug, at] = [slugs[Math.floor(drawRandom() ** 3 * 50)], drawRandom() * 7 * day];
    for (let posts = 0; posts < 6; posts++) {
      const text = pickRandom(['a thought', 'a thought', '@bob what now?', `@${pickRandom(agents)} please`]);
      clock.after(at + drawRandom() * 10 * minute, () =>
        commands
          .postMessage(buildCaller(pickRandom(config.people)), slug, { text })
          .catch(({ code }) => expect(code).toBe('az5')),
      );
    }
    if (conversationIndex % 4 === 0) clock.after(at + drawRandom() * 10 * minute, pickRandom(disruptions));
  }

  // Runs until no timer is left, which happens only if the wake rules stop scheduling turns.
  do await record.write(() => {});
  while (clock.advanceToNextTimer() && clock.now() < start + 12 * day);
  const events = readEvents(record.sql, { after: 0, limit: 1e6 }).map((event) => ({
    ...event,
    at: Date.parse(event.at),
  }));
  return { events, days: (clock.now() - start) / day, holds: record.sql.all('SELECT * FROM holds WHERE NOT unasked') };
}

test.each([1, 2])(
  'over week %i, each mention is answered, no limit is exceeded, only trusted posts get the full tier, and the turns end',
  async (week) => {
    const { events, days, holds } = await simulateWeek(fc.readConfigureGlobal().seed + week);
    const filterEvents = (kind) => events.filter((event) => event.kind === kind);
    const ends = new Map(filterEvents('turn_ended').map((end) => [end.turn, end]));
    const turns = filterEvents('turn_started').map((turn) => ({
      ...turn,
      end: ends.get(turn.id),
      stop: filterEvents('stop_requested').find((stop) => stop.turn === turn.id),
    }));
    const isConsideration = ({ cause }) => cause === 'screen' || cause === 'again';
    const getEventBySeq = (seq) => events[seq - 1];

    expect([days < 10, holds, turns.filter(({ end }) => !end)]).toEqual([true, [], []]);
    expect(new Set(turns.map(({ cause }) => cause))).toEqual(
      new Set(['mention', 'handoff', 'screen', 'consider', 'again', 'digest']),
    );
    expect([...new Set(filterEvents('hold').map(({ reason }) => reason))]).toEqual(
      expect.arrayContaining(['budget', 'hourly_limit', 'own_turn', 'backoff', 'unanswered']),
    );

    const requests = filterEvents('message').flatMap(({ seq, wakes = [] }) => wakes.map((agent) => `${agent} ${seq}`));
    const handledRequests = [...turns, ...filterEvents('chain_stopped')].flatMap(({ author, posts }) =>
      posts.map((seq) => `${author} ${seq}`),
    );
    expect(handledRequests.sort()).toEqual(requests.sort());

    for (const turn of turns) {
      const { seq, at, author, mood, cause, tier, posts } = turn;
      const earlierTurns = turns.filter((other) => other.seq < seq);
      const sameBudgetTurns = earlierTurns.filter(
        (other) => other.author === author && isUnasked(other.cause) === isUnasked(cause),
      );
      const getCostAtStart = ({ end, reservedUsd }) => (end.seq < seq ? end.usage?.costUsd : undefined) ?? reservedUsd;
      const spentUsd = sameBudgetTurns
        .filter((other) => other.at > at - day)
        .reduce((sum, other) => sum + getCostAtStart(other), 0);
      const lastHourTurns = sameBudgetTurns.filter((other) => other.at > at - hour);
      // A look that has been preempted no longer counts.
      const running = earlierTurns.filter(
        (other) => other.end.seq > seq && !(isUnasked(other.cause) && other.stop?.seq < seq),
      );
      const lastPersonPost = events.findLast(
        (event) => event.seq < seq && event.mood === mood && event.by === 'person',
      );

      expect(tier === 'full').toBe(
        cause === 'mention' && posts.every((post) => ['ada', 'grace'].includes(getEventBySeq(post).author)),
      );
      expect(filterEvents('az5').findLast((az5) => az5.seq < seq)?.on).not.toBe(true);
      expect(running.length).toBeLessThan(3);
      expect(
        running.filter(
          (other) => other.mood === mood && (other.author === author || (tier === 'full' && other.tier === tier)),
        ),
      ).toEqual([]);
      if (isUnasked(cause)) {
        expect(spentUsd + turn.reservedUsd).toBeLessThan(limits.unaskedUsdPerDay + 1e-6);
        if (cause !== 'digest') expect(at - lastPersonPost.at).toBeLessThan(12 * hour);
        if (isConsideration(turn))
          expect(lastHourTurns.filter((other) => other.mood === mood && isConsideration(other)).length).toBeLessThan(
            limits.considerationsPerHour,
          );
      } else {
        expect(spentUsd).toBeLessThan(limits.mentionUsdPerDay);
        expect(lastHourTurns.length).toBeLessThan(limits.wakesPerHour);
      }
      if (cause === 'handoff') {
        expect(
          earlierTurns.filter((other) => other.mood === mood && other.cause === cause && other.seq > lastPersonPost.seq)
            .length,
        ).toBeLessThan(limits.hopLimit);
      }
    }
  },
);
