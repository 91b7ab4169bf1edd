// A person's Claude Code, run from a shell against the scripted model. It writes the transcripts that tests read.
import { randomUUID } from 'node:crypto';
import { globSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { getClaudeProgram } from '../../../runner/harness/claude-code/program.ts';

/** `env` must have a temporary HOME, and the scripted model's URL. */
export function openTerminal(env) {
  const cwd = join(env.HOME, 'project');
  mkdirSync(cwd, { recursive: true });
  const runClaude = (...args) =>
    execa(getClaudeProgram(), ['-p', ...args], { env, extendEnv: false, cwd, stdin: 'ignore' });

  async function startSession(prompt, ...args) {
    const id = randomUUID();
    await runClaude(prompt, '--session-id', id, ...args);
    return {
      id,
      file: globSync(join(env.HOME, '.claude/projects/*', `${id}.jsonl`))[0],
      sendPrompt: (nextPrompt) => runClaude(nextPrompt, '--resume', id),
      fork: (nextPrompt) => startSession(nextPrompt, '--resume', id, '--fork-session'),
    };
  }
  return { cwd, startSession };
}

/** Formats a transcript line, with only the fields that the importer reads. */
export const formatTranscriptLine = (type, content, overrides = {}) =>
  `${JSON.stringify({ type, uuid: randomUUID(), timestamp: '2026-03-01T12:00:00.000Z', sessionId: 'a-session-at-a-terminal', message: { content }, ...overrides })}\n`;
