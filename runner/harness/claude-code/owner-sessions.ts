// Sessions in the owner's own Claude Code directory: those of an attached terminal, and those that an agent had there.
import { glob, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { SessionId } from '../../../protocol/api/archive.ts';
import type { TurnJob } from '../../../protocol/link/runner.ts';
import { runProcess } from '../../../system/run-process.ts';
import type { LaunchOptions } from '../harness.ts';

/** The agent can plant symlinks in its directory, so the copy is written from inside its sandbox. */
const writeStdinScript = 'mkdir -p "$(dirname "$1")" && cat > "$1.part" && mv "$1.part" "$1"';

/**
 * Copies the transcript of `session` into the agent's directory, if only the owner's has it. One that is resumed is
 * moved. For one that is forked, resolves with the function that deletes the copy.
 */
export async function importOwnerSession({ owner, env, sandbox }: LaunchOptions, session: TurnJob['session']) {
  const configDirectory = env.CLAUDE_CONFIG_DIR;
  if (!owner || !configDirectory || !session || !SessionId.safeParse(session.id).success) return undefined;
  const findTranscript = async (cwd: string) =>
    (await Array.fromAsync(glob(`projects/*/${session.id}.jsonl`, { cwd })))[0];
  const transcript = !(await findTranscript(configDirectory)) && (await findTranscript(owner.configDirectory));
  if (!transcript) return undefined;
  const [source, copy] = [join(owner.configDirectory, transcript), join(configDirectory, transcript)];
  await runProcess('sh', ['-c', writeStdinScript, 'sh', copy], { env, sandbox, inputFile: source });
  if (!session.fork) return void (await rm(source));
  return () => runProcess('rm', ['-f', copy], { env, sandbox, reject: false });
}
