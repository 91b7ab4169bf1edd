import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage } from '../../protocol/errors.ts';
import { limits, truncateText } from '../../protocol/limits.ts';
import type { Step, TurnEnd, TurnJob } from '../../protocol/link/runner.ts';
import { drivers, getCommand, openSession } from '../harness/drivers.ts';
import type { HarnessEvent, HarnessResult, LaunchOptions } from '../harness/harness.ts';
import type { PooledSession } from '../harness/session-pool.ts';
import { deleteTranscripts } from '../harness/transcripts.ts';
import { LookScope } from '../look/scope.ts';
import { createLookTools } from '../look/tools.ts';
import { type CloneGuard, createCloneGuard } from './clone-guard.ts';
import type { TurnContext } from './context.ts';
import { buildInstructions } from './mood-instructions.ts';
import { createRunawayDetector } from './runaway-detector.ts';
import { createDenialDetector } from './sandbox-denials.ts';
import { SecretGate } from './secret-gate.ts';
import { TurnReporter } from './turn-reporter.ts';

/** The time that an interrupted harness has to report the turn's cost. */
const interruptTimeoutMs = 300;

export const getSessionKey = ({ mood, tier, mode }: TurnJob): string =>
  `${mood.key} ${mode === 'auxiliary' ? mode : tier}`;

/** One run of a harness, from the job to the `turn_ended` report. */
export class Turn {
  readonly sessionKey: string;
  readonly #sessionRelease = Promise.withResolvers<void>();
  /** Resolves once the turn has released its session. */
  readonly released = this.#sessionRelease.promise;
  readonly #detectRunaway: (event: HarnessEvent) => string | undefined;
  readonly #detectDenial: (event: HarnessEvent) => string | undefined;
  readonly #job: TurnJob;
  readonly #context: TurnContext;
  readonly #reporter: TurnReporter;
  readonly #secretGate: SecretGate;
  readonly #stopRequest = Promise.withResolvers<undefined>();
  readonly #cloneGuard: CloneGuard | undefined;
  #isStopped = false;
  #stopReason = '';
  /** The final message of an auxiliary turn. */
  #auxiliaryText = '';
  #isCompacted = false;
  #hasEnded = false;

  constructor(job: TurnJob, context: TurnContext) {
    this.sessionKey = getSessionKey(job);
    this.#detectRunaway = createRunawayDetector(job);
    this.#detectDenial = createDenialDetector(job.tier === 'full' ? context.sandbox : undefined);
    this.#job = job;
    this.#context = context;
    this.#cloneGuard = job.mood.isThread && job.tier === 'full' ? createCloneGuard(job, context) : undefined;
    this.#secretGate = new SecretGate(context.secrets, job.moodsDirectory, job.mood.directory, (error) =>
      this.stop(`A step could not be reported: ${getErrorMessage(error)}`),
    );
    this.#reporter = new TurnReporter(
      context.secrets.redactor,
      {
        reportStep: (step, id) => this.#reportStep(step, id),
        reportDelta: (delta) => context.link.cast('delta', { turn: job.turn, ...delta }),
      },
      job.mode === 'quiet',
    );
  }

  stop(reason = ''): void {
    this.#stopReason ||= reason;
    this.#isStopped = true;
    this.#stopRequest.resolve(undefined);
  }

  /** Resolves once control has stored the turn's end. */
  async run(predecessors: Promise<unknown>): Promise<void> {
    await predecessors;
    const { link, secrets } = this.#context;
    const result = await this.#execute().catch(
      (error): HarnessResult => ({ end: 'failure', text: getErrorMessage(error) }),
    );
    await this.#secretGate.drainEvents();
    this.#hasEnded = true;
    this.#sessionRelease.resolve();
    this.#reporter.abandonBlock();
    this.#reporter.flushWithheldText(result.end === 'done' && !this.#isStopped ? 'message' : 'thought');
    await this.#cloneGuard?.afterTurn();
    const { outcome, text } = this.#getOutcome(result);
    const { usage, checkpoint, context } = result;
    await link.call('turn_ended', {
      turn: this.#job.turn,
      outcome,
      text: truncateText(secrets.redactor.redactText(text), limits.postCharacters),
      usage,
      checkpoint,
      context,
    });
  }

  #getOutcome({ end, text }: HarnessResult): Pick<TurnEnd, 'outcome' | 'text'> {
    if (this.#isStopped) return { outcome: 'stop', text: this.#stopReason };
    if (end !== 'done') return { outcome: 'failure', text: text || 'The harness failed, and gave no cause.' };
    if (this.#job.action === 'compact') {
      return this.#isCompacted
        ? { outcome: 'silence', text: '' }
        : { outcome: 'failure', text: text || 'Nothing was compacted.' };
    }
    if (this.#auxiliaryText) return { outcome: 'reply', text: this.#auxiliaryText };
    const { outcome } = this.#reporter;
    return outcome ? { outcome, text: '' } : { outcome: 'failure', text: 'The model ended its turn without a word.' };
  }

  async #execute(): Promise<HarnessResult> {
    const { link } = this.#context;
    const { turn, mood, session, action, prompt } = this.#job;
    const noSessionResult: HarnessResult = { end: 'failure', text: 'There is no session here to compact yet.' };
    if (action === 'compact' && !session) return noSessionResult;
    if (!existsSync(mood.directory)) await link.call('directory_missing', { turn });
    const result = await this.#runAttempt(session, prompt);
    if (result.end !== 'session_lost') return result;
    if (action === 'compact') return noSessionResult;
    return this.#runAttempt(undefined, (await link.call('session_lost', { turn })).prompt);
  }

  async #runAttempt(requested: TurnJob['session'], prompt: string): Promise<HarnessResult> {
    const { sessions, agent, secrets, server, stateDirectory, log } = this.#context;
    const { mood, moodsDirectory, tier, token, action, mode, harness, model, effort } = this.#job;
    const isAuxiliary = mode === 'auxiliary';
    const isEphemeral = isAuxiliary || mode === 'run';
    // A look runs no code of the Mood's, so it can do without a sandbox that cannot start.
    const sandbox = tier === 'look' && this.#context.sandbox?.unavailableReason ? undefined : this.#context.sandbox;
    const scope = new LookScope(
      moodsDirectory,
      mood.directory,
      join(stateDirectory, 'empty.git'),
      sandbox && { sandbox, env: agent.env },
    );
    const launch: LaunchOptions = {
      directory: mood.directory,
      tier,
      instructions: isEphemeral ? this.#job.instructions : await buildInstructions(this.#job, scope, sandbox),
      mcp: { url: new URL('/mcp', server).href, token },
      command: getCommand(agent, harness),
      mcpServers: tier === 'full' ? agent.mcpServers : {},
      stateDirectory,
      // A refreshed login changes the launch, and so replaces a warm harness.
      env: { ...agent.env, ...(await drivers[harness].readLoginVariables?.(this.#context.owner)) },
      sandbox,
      owner: this.#context.owner,
      model,
      effort,
      moodHooks: agent.moodHooks,
    };
    if (this.#isStopped) return { end: 'failure', text: '' };

    const session = await sessions.acquire(this.sessionKey, launch, requested, (markedLaunch) =>
      openSession(
        harness,
        markedLaunch,
        requested,
        tier === 'look' && !isEphemeral ? createLookTools(scope, secrets.redactor, this.#secretGate.scan) : [],
      ),
    );
    const wasWarm = session.id !== undefined;
    let hasStarted = false;
    const pendingResult = session.harness.run(action, prompt, {
      emit: (event) => {
        hasStarted ||= event.type !== 'session';
        this.#secretGate.forwardEvent(event, () => this.#handleEvent(event, session, requested));
      },
      beforeChange: async (file) => {
        // The tool may print a credential file and then delete it.
        await this.#secretGate.initialScan;
        return this.#cloneGuard?.beforeChange(file);
      },
    });
    let result = await Promise.race([pendingResult, this.#stopRequest.promise]);

    if (!result) {
      await sessions.close(session, async () => {
        session.harness.interrupt();
        result = await Promise.race([pendingResult, sleep(interruptTimeoutMs, undefined)]);
      });
    } else if (result.end === 'done' && !isEphemeral) {
      sessions.keepWarm(session, agent.warmMemoryMb).catch((error) => log.warn(getErrorMessage(error)));
    } else {
      const hasExited = await Promise.race([session.harness.ended.then(() => true), setImmediate(false)]);
      await sessions.close(session);
      // A warm harness may have exited just before the prompt. If it emitted nothing, the turn is retried in a new one.
      if (wasWarm && hasExited && !hasStarted) return this.#runAttempt(requested, prompt);
    }
    if (isEphemeral && session.id) await deleteTranscripts(session.id, this.#context, stateDirectory);
    return result ?? { end: 'failure', text: '' };
  }

  #handleEvent(event: HarnessEvent, session: PooledSession, requested: TurnJob['session']): void {
    if (this.#hasEnded) return;
    const runawayReason = this.#detectRunaway(event);
    if (runawayReason) this.stop(runawayReason);
    const { mode, harness } = this.#job;
    if (event.type === 'spent') {
      this.#reportCost(event.usd);
    } else if (mode === 'auxiliary') {
      if (event.type === 'session') session.id = event.id;
      if (event.type === 'text' && event.of === 'message') this.#auxiliaryText = event.text.trim();
    } else if (event.type === 'session') {
      if (event.id !== (session.id ?? requested?.id)) {
        this.#reportStep({ kind: 'heap_started', session: event.id, harness, start: requested?.fork ? 'fork' : 'new' });
      }
      session.id = event.id;
    } else if (event.type === 'compacted') {
      this.#isCompacted = true;
      this.#reportStep({ kind: 'heap_started', session: session.id ?? requested?.id ?? '', start: 'compaction' });
      this.#reportStep({ kind: 'notice', text: `${this.#context.agent.name} compacted its session.` });
    } else {
      this.#reporter.reportEvent(event);
      const denial = this.#detectDenial(event);
      if (denial) this.#reportStep({ kind: 'notice', text: this.#context.secrets.redactor.redactText(denial) });
    }
  }

  #reportCost(usd: number): void {
    const { link, log } = this.#context;
    link.call('cost_updated', { turn: this.#job.turn, usd }).then(
      ({ stop }) => stop && !this.#hasEnded && this.stop(stop),
      (error) => log.warn(`A cost was refused: ${getErrorMessage(error)}`),
    );
  }

  /** The link keeps reports in order, and buffers them while control is disconnected. */
  #reportStep(step: Step, id?: string): void {
    const { link, log } = this.#context;
    link
      .call('step', { turn: this.#job.turn, step }, id)
      .catch((error) => log.warn(`A step was refused: ${getErrorMessage(error)}`));
  }
}
