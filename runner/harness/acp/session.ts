// An ACP session: one long-running agent process, which receives one prompt per turn.

import { hash, randomUUID } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import type { StopReason } from '@agentclientprotocol/sdk/unstable';
import { missingCommandMessage } from '../../../protocol/config/harness.ts';
import type { HarnessResult, HarnessSession, TurnListener } from '../harness.ts';
import { SessionLostError, type SessionOpener } from '../harness.ts';
import { escapeSlashCommand } from '../program.ts';
import { connectAcp } from './connection.ts';
import { startMcpRelay } from './mcp-relay.ts';
import { assertNoPlugins, buildOpencodeEnvironment, moveOpencodeSession, opencodeName } from './opencode.ts';
import { type SessionNote, SessionNoteStore } from './session-notes.ts';
import { configureSession, enterSession } from './session-setup.ts';
import { convertCumulativeUsage, type TokenCounts, TokenMeter } from './tokens.ts';
import { AcpTurn } from './turn.ts';

const stopReasonMessages: Record<Exclude<StopReason, 'end_turn'>, string> = {
  max_tokens: 'The model reached its limit of tokens. Ask it to go on.',
  max_turn_requests: 'The agent reached its limit of steps in one turn. Ask it to go on.',
  refusal: 'The model refused to go on.',
  cancelled: 'The agent cancelled its turn.',
};

/** The limit of follow-up prompts in one turn that explain a refused change. */
const maxRefusalPrompts = 10;

export const openAcpSession: SessionOpener = async (launch, requested, _lookTools, signal): Promise<HarnessSession> => {
  const { command } = launch;
  if (launch.tier === 'look') throw new Error('An ACP agent has no look tier: it cannot be kept from touching things.');
  if (!command) throw new Error(`In magenta.yaml, ${missingCommandMessage}.`);
  const directory = await realpath(launch.directory);
  const programOptions = {
    cwd: directory,
    env: { ...buildOpencodeEnvironment(launch), ...launch.env },
    sandbox: launch.sandbox,
    signal,
  };
  const notes = new SessionNoteStore(launch.stateDirectory);

  /** ACP forks only a session's current state, so a fork after `requested.checkpoint` would include later turns. */
  function readSessionNote(): SessionNote | undefined {
    if (!requested) return undefined;
    const storedNote = notes.read(requested.id);
    if (!storedNote) throw new SessionLostError('The session has no note.');
    if (requested.fork && requested.checkpoint && requested.checkpoint !== storedNote.checkpoint)
      throw new SessionLostError('The session has advanced past the checkpoint.');
    return storedNote;
  }
  const storedNote = readSessionNote();
  if (!launch.moodHooks && command.some((argument) => argument.includes('opencode'))) assertNoPlugins(directory);
  if (requested && storedNote && storedNote.directory !== directory) {
    // ACP binds a session to its directory. Resumed in another, an agent may silently use the old one.
    if (requested.fork || storedNote.agent !== opencodeName)
      throw new SessionLostError('The session belongs to another directory.');
    await moveOpencodeSession(command, requested.id, `${notes.getFile(requested.id)}.export`, programOptions);
  }

  let currentTurn: AcpTurn | undefined;
  /** A total that the agent reports before its first turn, as on a resume, is the baseline for that turn. */
  let initialTokenTotal: TokenCounts | undefined;
  let hasRunTurn = false;
  let commands: string[] = [];
  const connection = await connectAcp(command, programOptions, {
    onUpdate({ sessionId: updatedSessionId, update }) {
      if (update.sessionUpdate === 'available_commands_update')
        commands = update.availableCommands.map(({ name }) => name);
      else if (currentTurn && updatedSessionId === sessionId) currentTurn.handleUpdate(update);
      else if (!hasRunTurn && update.sessionUpdate === 'usage_update' && update.cumulativeUsage)
        initialTokenTotal = convertCumulativeUsage(update.cumulativeUsage);
    },
    requestPermission: async (request) =>
      currentTurn?.decidePermission(request) ?? { outcome: { outcome: 'cancelled' } },
  });
  const agent = connection.initialization.agentInfo?.name ?? '';
  // A wrapper script in `command` may have hidden that the agent is opencode.
  if (!launch.moodHooks && agent === opencodeName) assertNoPlugins(directory);
  const throwExplained = async (error: unknown): Promise<never> => {
    throw error instanceof SessionLostError ? error : new Error(await connection.explainError(error));
  };
  const supportsMcp = connection.initialization.agentCapabilities?.mcpCapabilities?.http;
  const relay = supportsMcp ? await startMcpRelay(launch.mcp.url, signal) : undefined;
  const mcp = { ...launch.mcp, url: relay?.url ?? launch.mcp.url };
  const enteredSession = await enterSession(connection, { ...launch, mcp }, directory, requested).catch(throwExplained);
  // opencode connects while it opens the session. Another agent may connect later, so it is checked after its prompt.
  if (agent === opencodeName) relay?.assertConnected();
  // A turn may have started in the source session during the fork.
  readSessionNote();
  const model = await configureSession(connection, launch, enteredSession).catch(throwExplained);
  const { sessionId } = enteredSession;
  const note: SessionNote = { costUsd: 0, usedTokens: 0, ...storedNote, agent, directory };
  const instructionsHash = hash('sha256', launch.instructions);

  /** Sends one prompt, and counts its tokens. */
  async function sendPrompt(text: string, turn: AcpTurn): Promise<void> {
    const response = await connection.agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
    turn.tokens.addPromptResponse(response);
    // Updates that preceded the response are still queued in the SDK.
    await setImmediate();
    if (response.stopReason !== 'end_turn') throw new Error(stopReasonMessages[response.stopReason]);
    if (!turn.isStopped) turn.endBlock();
  }

  /** Stable ACP has no system prompt, so the instructions go before the first prompt of a context that lacks them. */
  async function runPrompt(prompt: string, turn: AcpTurn): Promise<void> {
    const preface =
      note.instructed === instructionsHash ? '' : `<instructions>\n${launch.instructions}\n</instructions>\n\n`;
    await sendPrompt(escapeSlashCommand(preface + prompt), turn);
    note.instructed = instructionsHash;
    relay?.assertConnected();
    for (
      let promptCount = 0;
      promptCount < maxRefusalPrompts && turn.refusals.length > 0 && !turn.isStopped;
      promptCount++
    ) {
      await sendPrompt(`Magenta refused a change, and says why:\n${turn.refusals.splice(0).join('\n')}\nGo on.`, turn);
    }
    // A context that shrank was compacted by the agent itself.
    if (turn.usage && turn.usage.used < note.usedTokens) note.instructed = undefined;
    note.usedTokens = turn.usage?.used ?? note.usedTokens;
  }

  async function compactSession(focus: string, turn: AcpTurn, { emit }: TurnListener): Promise<void> {
    // opencode supports /compact without listing it, ignores its arguments, and signals success only by a summary.
    if (agent !== opencodeName && !commands.includes('compact')) throw new Error('This ACP agent cannot compact.');
    // An agent may attach an @file in a command, or execute text in backticks.
    await sendPrompt(`/compact ${focus.replaceAll('@', '(at)').replaceAll('`', "'")}`.trim(), turn);
    if (agent === opencodeName && !turn.hasOutput)
      throw new Error('opencode made no summary, so nothing was compacted.');
    if (agent === opencodeName && focus) emit({ type: 'notice', text: 'opencode takes no words on what to keep.' });
    Object.assign(note, { instructed: undefined, usedTokens: 0 });
    emit({ type: 'compacted' });
  }

  function recordUsage({ usage, tokens }: AcpTurn): Pick<HarnessResult, 'usage' | 'context'> {
    const total = usage?.cost?.currency === 'USD' ? usage.cost.amount : note.costUsd;
    // An unchanged total means that the agent has no price, and a lower one that it has reset its count.
    const costUsd = total > note.costUsd ? total - note.costUsd : null;
    note.costUsd = total;
    note.tokenTotal = tokens.sessionTotal;
    return {
      usage: { model, ...tokens.getTurnCounts(), costUsd },
      context: usage && note.usedTokens > 0 ? { usedTokens: usage.used, windowTokens: usage.size } : undefined,
    };
  }

  async function runTurn(action: 'answer' | 'compact', prompt: string, listener: TurnListener): Promise<HarnessResult> {
    const emit: TurnListener['emit'] = (event) => {
      // Control stores each reported cost, so it must not be reported again after a crash.
      if (event.type === 'spent')
        notes.write(sessionId, { ...note, checkpoint: undefined, costUsd: note.costUsd + event.usd });
      listener.emit(event);
    };
    if (!hasRunTurn) note.tokenTotal = initialTokenTotal ?? note.tokenTotal;
    hasRunTurn = true;
    const turn = new AcpTurn(
      { ...listener, emit },
      action === 'compact',
      note.costUsd,
      new TokenMeter(note.tokenTotal),
    );
    notes.write(sessionId, { ...note, checkpoint: undefined });
    listener.emit({ type: 'session', id: sessionId });
    currentTurn = turn;
    const completion = action === 'compact' ? compactSession(prompt, turn, listener) : runPrompt(prompt, turn);
    const cause = await completion.catch(connection.explainError);
    currentTurn = undefined;
    const turnUsage = recordUsage(turn);
    note.checkpoint = cause === undefined ? randomUUID() : undefined;
    notes.write(sessionId, note);
    return {
      ...turnUsage,
      checkpoint: note.checkpoint,
      end: cause === undefined ? 'done' : 'failure',
      text: cause ?? '',
    };
  }

  return {
    ended: connection.exited.then(() => {}),
    run: (...turn) =>
      runTurn(...turn).catch(async (error) => ({ end: 'failure', text: await connection.explainError(error) })),
    interrupt() {
      if (currentTurn) currentTurn.isStopped = true;
      // This fails only after the process has exited, which `ended` reports.
      connection.agent.notify('session/cancel', { sessionId }).catch(() => {});
    },
    close: connection.close,
  };
};
