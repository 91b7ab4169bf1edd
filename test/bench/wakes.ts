// Measures one wake decision, including its queries, with listening agents in 1,000 Moods. The floor has 10 Moods.

import { createMessageCommands } from '../../control/chat/messages.ts';
import { TypingTracker } from '../../control/chat/typing.ts';
import { tableSets } from '../../control/control.ts';
import { RecordStore } from '../../control/record/record.ts';
import { listRunningTurns } from '../../control/record/turns.ts';
import { endTurn } from '../../control/turns/turn-lifecycle.ts';
import { Dispatcher } from '../../control/wakes/dispatcher.ts';
import { Config } from '../../protocol/config/config.ts';
import { createRedactor } from '../../redaction/redactor.ts';
import { createRow, interleave } from './support/rows.ts';

const config = Config.parse({
  people: [{ name: 'ada', trusted: true }],
  agents: ['magent', 're', 'blu'].map((name) => ({ name })),
  limits: { postsPerMinute: 1e6, wakesPerHour: 1e6 },
  settings: { mentionUsdPerDay: 1e5 },
});
const ada = { is: 'owner', person: config.people[0] };

/** Resolves with a sampler that times one decision, which must wake an agent. */
async function createDecisionTimer(scope, moodCount) {
  // The clock is frozen, so no Mood's `quietSeconds` ever elapses.
  const clock = { now: () => 2e12, after: () => () => {} };
  const record = new RecordStore(':memory:', createRedactor(), clock, tableSets);
  scope.defer(() => record.close());
  const context = { record, clock, config: () => config };
  const typing = new TypingTracker(clock);
  // These hooks enclose the dispatcher's, so their commands run directly before and after its decision.
  let startTime = 0;
  let durationMs = 0;
  record.beforeCommit(() => record.write(() => (startTime = performance.now())));
  const dispatcher = new Dispatcher(context, {
    workers: { findRunnerInstance: () => 'runner', on() {} },
    turns: { sendJob() {} },
    plugins: { listScheduledRuns: () => [] },
    typing,
  });
  scope.defer(() => dispatcher.close());
  record.beforeCommit(() => record.write(() => (durationMs = performance.now() - startTime)));
  const { postMessage: post } = createMessageCommands(context, { typing });
  for (let index = 0; index < moodCount; index++) {
    await record.write((tx) =>
      tx.append('new', { kind: 'mood_created', author: 'ada', text: 'A Mood', slug: `m${index}` }),
    );
    await post(ada, `m${index}`, { text: 'Some talk, for no agent.' });
  }

  let round = 0;
  return async () => {
    await post(ada, `m${(round++ * 7) % moodCount}`, { text: '@magent hello' });
    const decisionMs = durationMs;
    const [turn] = listRunningTurns(record.sql);
    if (!turn) throw new Error('The mention started no turn.');
    await record.write((tx) => endTurn(tx, turn, { outcome: 'silence', text: '' }));
    return decisionMs;
  };
}

export default async function (scope) {
  const medians = await interleave(
    { ours: await createDecisionTimer(scope, 1000), floor: await createDecisionTimer(scope, 10) },
    { rounds: 101, warmUp: 30 },
  );
  return [createRow('A wake decision at 1,000 Moods', 'ms', medians, { ofFloor: 1.5 })];
}
