// A turn's summary line, which expands to its steps, cause, tier and cost.

import { useMemo } from 'preact/hooks';
import { getCausePolicy } from '../../protocol/causes.ts';
import type { EventOf } from '../../protocol/events.ts';
import { limits } from '../../protocol/limits.ts';
import { isUnaskedTurn } from '../app/unasked-turn.ts';
import type { MoodStore } from '../chat/mood-store.ts';
import type { Step, Turn } from '../chat/rows.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { parseEditCall } from '../ui/diff.ts';
import { DiffCounts, DiffLines } from '../ui/diff-view.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { formatCost, formatCount, formatDuration, formatNumber, joinDetails } from '../ui/format.ts';
import { formatToolName } from './activity.ts';

interface Props {
  turn: Turn;
  store: MoodStore;
}

export function TurnLine({ turn, store, isTarget }: Props & { isTarget: boolean }) {
  const { started, ended, steps } = turn;
  const isRunning = !isUnaskedTurn(started) && store.mood.value?.turns.some(({ id }) => id === turn.id);
  const durationText =
    started && ended && ` for ${formatDuration(Math.max(1000, Date.parse(ended.at) - Date.parse(started.at)))}`;
  const summary = [
    isUnaskedTurn(started) ? 'Unasked' : `${isRunning ? 'Working' : 'Worked'}${durationText ?? ''}`,
    steps.length > 0 && formatCount(steps.length, 'step'),
    started?.tier === 'look' && 'look only',
  ];
  return (
    <Disclosure defaultOpen={isTarget} class={isRunning ? 'turn running' : 'turn'} summary={joinDetails(summary)}>
      {() => <TurnSteps turn={turn} store={store} />}
    </Disclosure>
  );
}

export const TurnSteps = ({ turn, store }: Props) => (
  <div class="turn-body">
    <ol class="steps">
      {turn.steps.map((step) => (
        <StepView key={step.event.id} step={step} hasTurnEnded={!!turn.ended} directory={store.mood.value?.directory} />
      ))}
      <StreamingThoughts turn={turn} store={store} />
    </ol>
    <TurnDetails turn={turn} />
  </div>
);

const StreamingThoughts = ({ turn, store }: Props) =>
  store.blocks.value
    .filter((block) => block.turn === turn.id && block.of === 'thought')
    .map(({ block, text }) => (
      <li key={block} class="thought" aria-busy="true">
        <Markdown text={text} isStreaming />
      </li>
    ));

interface StepContext {
  hasTurnEnded: boolean;
  /** The Mood's directory, which is stripped from the paths in a step's summary. */
  directory: string | undefined;
}

function StepView({ step: { event, result }, ...context }: StepContext & { step: Step }) {
  switch (event.kind) {
    case 'turn_resumed':
      return <li class="muted">Resumed after its runner restarted.</li>;
    case 'thought':
      return (
        <li class="thought" data-subagent={!!event.parent}>
          <Markdown text={event.text} />
        </li>
      );
    case 'tool_call':
      return (
        <li data-subagent={!!event.parent}>
          <ToolCall call={event} result={result} {...context} />
        </li>
      );
  }
}

/** An edit with at most this many lines is expanded by default. */
const maxExpandedEditLines = 12;

function ToolCall(props: StepContext & { call: EventOf<'tool_call'>; result: Step['result'] }) {
  const { call, result, hasTurnEnded, directory } = props;
  const edit = useMemo(() => parseEditCall(call), [call]);
  const summary = (
    <>
      <strong>{formatToolName(call.tool)}</strong>{' '}
      <span class="truncated" title={call.text}>
        {call.text.replaceAll(`${directory}/`, '')}
      </span>
      {edit && !result?.error && <DiffCounts lines={edit.lines} />}
      {result?.error && <span class="tag failed">failed</span>}
      {!result &&
        (hasTurnEnded ? <span class="tag">no result</span> : <span class="pulse" role="img" aria-label="running" />)}
    </>
  );
  if (edit) {
    return (
      <Disclosure
        class="tool"
        summary={summary}
        defaultOpen={edit.lines.length <= maxExpandedEditLines && !result?.error}
      >
        {() => (
          <>
            <DiffLines {...edit} />
            {result?.error && <p class="failure">{result.text}</p>}
          </>
        )}
      </Disclosure>
    );
  }
  return (
    <Disclosure class="tool" summary={summary}>
      {() => (
        <dl class="tool-body">
          {Object.entries(call.input ?? {}).map(([name, value]) => (
            <Field key={name} name={name} text={typeof value === 'string' ? value : JSON.stringify(value, null, 2)} />
          ))}
          {result && (
            <Field
              name={
                result.truncated ? `result, cut to ${formatCount(limits.toolResultCharacters, 'character')}` : 'result'
              }
              text={result.text || '(nothing)'}
            />
          )}
        </dl>
      )}
    </Disclosure>
  );
}

/** A long `text` scrolls, so it must be focusable for keyboard scrolling. */
const Field = ({ name, text }: { name: string; text: string }) => (
  <div>
    <dt>{name}</dt>
    <dd tabIndex={text.length > 300 || text.split('\n').length > 15 ? 0 : undefined}>{text}</dd>
  </div>
);

const tierLabels = { full: 'full tools', look: 'look only' };

function TurnDetails({ turn: { started, ended, wokenBy } }: { turn: Turn }) {
  const usage = ended?.usage;
  const cachedTokens = usage ? usage.cacheReadTokens + usage.cacheWriteTokens : 0;
  return (
    <dl class="turn-details">
      {started && (
        <>
          <Field
            name="Woken by"
            text={getCausePolicy(started.cause).label + (wokenBy[0] ? ` from ${wokenBy.join(', ')}` : '')}
          />
          <Field name="Tier" text={tierLabels[started.tier]} />
        </>
      )}
      {usage && (
        <>
          <Field name="Model" text={usage.model} />
          <Field
            name="Tokens"
            text={`${formatNumber(usage.inputTokens)} in, ${formatNumber(usage.outputTokens)} out${cachedTokens ? `, ${formatNumber(cachedTokens)} cached` : ''}`}
          />
        </>
      )}
      {ended && <Field name="Cost" text={formatCost(usage?.costUsd)} />}
    </dl>
  );
}
