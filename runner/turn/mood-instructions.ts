import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { truncateText } from '../../protocol/limits.ts';
import type { TurnJob } from '../../protocol/link/runner.ts';
import { readResolvedFile } from '../../system/read-resolved-file.ts';
import { getResolvedAccess, type Sandbox } from '../../system/sandbox/sandbox.ts';
import type { LookScope } from '../look/scope.ts';

const maxFileCharacters = 40_000;
const maxFileBytes = 1024 * 1024;

const sandboxInstructions =
  'You run in a sandbox. You can write to the Moods, your HOME and /tmp, and read the system and the toolchains on PATH. ' +
  'Other paths appear to be missing or read-only. If you need one, ask an admin to add it to `sandbox.read` or `sandbox.write` in magenta.yaml.';

/** Reads `file` unless it resolves to a path that `sandbox` hides. */
async function readAccessibleFile(file: string, sandbox: Sandbox | undefined): Promise<Uint8Array | undefined> {
  const realPath = await realpath(file);
  if (sandbox && getResolvedAccess(sandbox, realPath) === 'hidden') return undefined;
  return readResolvedFile(realPath, maxFileBytes);
}

/**
 * Control's instructions, then the Mood's CLAUDE.md and AGENTS.md. The runner reads them, since the setting that makes
 * a harness load them also runs the directory's hooks. A look gets only what `scope` allows.
 */
export async function buildInstructions(
  { instructions, tier, mood }: TurnJob,
  scope: LookScope,
  sandbox?: Sandbox,
): Promise<string> {
  const fileNameByText = new Map<string, string>();
  for (const name of ['CLAUDE.md', 'AGENTS.md']) {
    const file = join(mood.directory, name);
    if (!existsSync(file)) continue;
    const content = await (tier === 'look' ? scope.readFile(file) : readAccessibleFile(file, sandbox)).catch(
      () => undefined,
    );
    const text = truncateText(new TextDecoder().decode(content).trim(), maxFileCharacters);
    if (text && !fileNameByText.has(text)) fileNameByText.set(text, name);
  }
  const sandboxNote = sandbox && tier === 'full' ? [sandboxInstructions] : [];
  return [
    instructions,
    ...sandboxNote,
    ...[...fileNameByText].map(([text, name]) => `The Mood's ${name} says:\n\n${text}`),
  ].join('\n\n');
}
