// A Pi session: one long-running process in RPC mode, which receives one prompt per turn.

import { join } from 'node:path';
import { z } from 'zod';
import { getErrorMessage } from '../../../protocol/errors.ts';
import { writeFileAtomically } from '../../../system/atomic-write.ts';
import { extendSandbox } from '../../../system/sandbox/sandbox.ts';
import type { HarnessResult, HarnessSession, SessionOpener, TurnListener } from '../harness.ts';
import { escapeSlashCommand, startProgram } from '../program.ts';
import { dialogTitle, toolsVariable } from './extension.ts';
import { buildPiArguments, getPiCommand, getPiDirectory, piExtensionFile, signInHint } from './options.ts';
import { connectPi } from './rpc.ts';
import { prepareSessionFile } from './session-file.ts';
import { connectTools } from './tools.ts';
import { PiEvent, PiTurn } from './turn.ts';

const Dialog = z.object({
  type: z.literal('extension_ui_request'),
  id: z.string(),
  title: z.string().optional(),
  placeholder: z.string().default(''),
});
const State = z.object({ model: z.object({ id: z.string() }).optional() });
const PromptResponse = z.object({ disposition: z.string() });
const Entries = z.object({ leafId: z.string().nullable() });
/** Cumulative over the session, including its compactions and its fork's source. */
const Totals = z.object({
  tokens: z.object({ input: z.number(), output: z.number(), cacheRead: z.number(), cacheWrite: z.number() }),
  cost: z.number(),
  contextUsage: z.object({ tokens: z.number().nullable(), contextWindow: z.number() }).optional(),
});

function buildFailure(cause: string): Pick<HarnessResult, 'end' | 'text'> {
  const lacksCredentials = /^(401|No API key|No model)/.test(cause);
  return { end: 'failure', text: lacksCredentials ? `${cause.split('\n')[0]}\n${signInHint}` : cause };
}

export const openPiSession: SessionOpener = async (launch, requested, lookTools, signal): Promise<HarnessSession> => {
  const piDirectory = getPiDirectory(launch.stateDirectory);
  const { id, file } = await prepareSessionFile(piDirectory, launch.directory, requested);
  const tools = await connectTools(launch, lookTools, signal);
  const files = { session: file, instructions: join(piDirectory, `${id}.md`), tools: join(piDirectory, `${id}.tools`) };
  await writeFileAtomically(files.instructions, launch.instructions);
  await writeFileAtomically(files.tools, JSON.stringify(tools.declarations));

  // Pi works in the `cwd` of the session's header. It migrates files in its start directory, so that is not the Mood's.
  const toolNames = tools.declarations.map(({ name }) => name);
  const program = startProgram([...getPiCommand(launch.command), ...buildPiArguments(launch, files, toolNames)], {
    cwd: piDirectory,
    env: { ...launch.env, [toolsVariable]: files.tools },
    sandbox:
      launch.sandbox && extendSandbox(launch.sandbox, { readPaths: [piExtensionFile], writePaths: [piDirectory] }),
    signal,
  });
  let currentTurn: { turn: PiTurn; listener: TurnListener } | undefined;

  /** Responds to our extension's dialog, and cancels any other's, since there is no terminal. */
  async function respondToDialog({ id, title, placeholder }: z.infer<typeof Dialog>): Promise<void> {
    const response =
      title === dialogTitle &&
      currentTurn &&
      (await tools.handleRequest(JSON.parse(placeholder), currentTurn.listener));
    pi.send({
      type: 'extension_ui_response',
      id,
      ...(response ? { value: JSON.stringify(response) } : { cancelled: true }),
    });
  }

  const pi = connectPi(program, (record) => {
    const event = PiEvent.safeParse(record).data;
    if (event) return currentTurn?.turn.handleEvent(event);
    const dialog = Dialog.safeParse(record).data;
    if (dialog)
      respondToDialog(dialog).catch(() => pi.send({ type: 'extension_ui_response', id: dialog.id, cancelled: true }));
  });
  const { model } = await pi.request({ type: 'get_state' }, State);
  let totals = await pi.request({ type: 'get_session_stats' }, Totals);
  let checkpoint: string | undefined;

  async function sendPrompt(prompt: string, turn: PiTurn): Promise<string | undefined> {
    const { disposition } = await pi.request({ type: 'prompt', message: escapeSlashCommand(prompt) }, PromptResponse);
    if (disposition === 'handled') return 'An extension of Pi took the prompt, and the model never saw it.';
    return (await Promise.race([turn.settled, program.exited])) ?? turn.error;
  }

  async function readTurnUsage({ compactedTokenCount }: PiTurn): Promise<Partial<HarnessResult>> {
    const previousTotals = totals;
    totals = await pi.request({ type: 'get_session_stats' }, Totals);
    checkpoint = (await pi.request({ type: 'get_entries', since: checkpoint }, Entries)).leafId ?? undefined;
    const countTokens = (kind: keyof typeof previousTotals.tokens) => totals.tokens[kind] - previousTotals.tokens[kind];
    const usedTokens = totals.contextUsage?.tokens ?? compactedTokenCount;
    const usage = {
      model: model?.id ?? '',
      inputTokens: countTokens('input'),
      outputTokens: countTokens('output'),
      cacheReadTokens: countTokens('cacheRead'),
      cacheWriteTokens: countTokens('cacheWrite'),
      // For a model with no known price, Pi reports zero.
      costUsd: totals.cost - previousTotals.cost || null,
    };
    return {
      checkpoint,
      usage:
        countTokens('input') + countTokens('output') + countTokens('cacheRead') + countTokens('cacheWrite') > 0
          ? usage
          : undefined,
      context:
        usedTokens && totals.contextUsage ? { usedTokens, windowTokens: totals.contextUsage.contextWindow } : undefined,
    };
  }

  return {
    ended: program.exited.then(() => {}),
    async run(action, prompt, listener) {
      const turn = new PiTurn(listener.emit);
      currentTurn = { turn, listener };
      listener.emit({ type: 'session', id });
      const cause = await (action === 'compact'
        ? pi.request({ type: 'compact', customInstructions: prompt }, z.unknown()).then(() => undefined)
        : sendPrompt(prompt, turn)
      ).catch(getErrorMessage);
      currentTurn = undefined;
      return readTurnUsage(turn).then(
        (turnUsage) => ({ ...turnUsage, ...(cause === undefined ? { end: 'done', text: '' } : buildFailure(cause)) }),
        (error) => buildFailure(cause ?? getErrorMessage(error)),
      );
    },
    interrupt: () => pi.send({ type: 'abort' }),
    close: () => void program.stdin.end(),
  };
};
