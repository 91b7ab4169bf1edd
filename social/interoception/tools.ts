import { z } from 'zod';
import { SignalName, SignalOutcome } from '../../protocol/social/api.ts';
import { getRun, updateRun } from '../runs.ts';
import { formatIsoTime } from '../time.ts';
import { defineTool, RefusalError } from '../tool.ts';
import { listPressures } from './schedule.ts';
import { applyOutcome, updateSignal } from './signals.ts';

export const interoceptionTools = {
  interoception_get_status: defineTool({
    description: 'The pressure of each signal. At 1 it wakes you.',
    hats: 'all',
    input: z.strictObject({}),
    run: (_, { state, settings, clock }) => ({
      signals: listPressures(state, settings, clock.now()).map((pressure) => ({
        ...pressure,
        dueAt: formatIsoTime(pressure.dueAt),
      })),
    }),
  }),

  interoception_record_outcome: defineTool({
    description: 'Say how the signal that woke you was met, which sets how soon it returns.',
    hats: 'all',
    afterCommit: true,
    input: z.strictObject({
      signal: z.string().toLowerCase().pipe(SignalName).describe(SignalName.options.join(', ')),
      outcome: SignalOutcome,
    }),
    run: ({ signal, outcome }, { write, clock, run }) =>
      write((tx) => {
        const { outcomeRecorded, mustAct, acted } = getRun(tx, run);
        if (outcomeRecorded) throw new RefusalError('This run has recorded its outcome.');
        if (mustAct && !acted && outcome === 'acknowledged')
          throw new RefusalError('This run must take an active step first.');
        updateRun(tx, run, { outcomeRecorded: true });
        updateSignal(tx, signal, clock.now(), (previous) => applyOutcome(previous, outcome, clock.now()));
        return { signal, outcome };
      }),
  }),
};
