// Pi's command line for each tier.
import { extname, join } from 'node:path';
import type { LaunchOptions } from '../harness.ts';

export const getPiCommand = (command: LaunchOptions['command']): string[] => command ?? ['pi'];

/** Holds the sessions. Pi's sandbox can write it. */
export const getPiDirectory = (stateDirectory: string): string => join(stateDirectory, 'pi');

export const signInHint =
  "Give Pi model credentials: put a key such as ANTHROPIC_API_KEY in the agent's `env` in magenta.yaml, " +
  "or run `pi auth login <provider>` and put its auth.json in the agent's home.";

/** Pi would otherwise load these from the Mood's directory, and from the home of the user. */
const disableDiscoveryFlags = ['--no-approve', '--no-extensions', '--no-mcp', '--no-skills', '--no-prompt-templates'];

export const piExtensionFile = join(import.meta.dirname, `extension${extname(import.meta.filename)}`);

/** `tools` are the names of the runner's tools. */
export function buildPiArguments(
  launch: LaunchOptions,
  files: { session: string; instructions: string },
  tools: string[],
): string[] {
  const { tier, moodHooks, model, effort, directory } = launch;
  // A session stores its tool list, so every start passes `--tools`. A "+" prefix adds to Pi's own tools.
  const tierArguments =
    tier === 'look'
      ? [...disableDiscoveryFlags, '--tools', tools.join(), '--system-prompt', `This Mood's directory is ${directory}.`]
      : [...(moodHooks ? ['--approve'] : disableDiscoveryFlags), '--tools', tools.map((name) => `+${name}`).join()];
  return [
    ...['--mode', 'rpc', '--offline', '--no-context-files', '--no-themes', '--extension', piExtensionFile],
    ...['--session', files.session, '--append-system-prompt', files.instructions],
    ...(model ? ['--model', model] : []),
    ...(effort ? ['--thinking', effort] : []),
    ...tierArguments,
  ];
}
