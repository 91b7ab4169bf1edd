import { extendSandbox } from '../../../system/sandbox/sandbox.ts';
import { deletePaths, findMatchingPaths } from '../delete-files.ts';
import type { Driver } from '../harness.ts';
import { readVersion, runCommand } from '../program.ts';
import { getPiCommand, getPiDirectory, signInHint } from './options.ts';

/** The oldest Pi with the flags and the session format that this driver uses. */
const minVersion = '1.11.0';

export const piDriver: Driver = {
  loadOpener: async () => (await import('./session.ts')).openPiSession,

  async checkInstallation(configuredCommand, options) {
    const command = getPiCommand(configuredCommand);
    const version = await readVersion(command, options);
    if (version.localeCompare(minVersion, 'en', { numeric: true }) < 0)
      throw new Error(`Pi ${version} is too old. Install @earendil-works/pi-coding-agent ${minVersion} or later.`);
    // Pi lists only the models that it has credentials for, under a heading.
    const { stdout } = await runCommand([...command, '--offline', '--no-extensions', '--list-models'], options);
    return /^provider\s/m.test(stdout)
      ? { status: 'ok', detail: `Pi ${version} runs, and has credentials` }
      : { status: 'warning', detail: `No model credentials for Pi ${version}. ${signInHint}` };
  },

  async deleteSession(sessionId, { env, sandbox, stateDirectory }) {
    const directory = getPiDirectory(stateDirectory);
    await deletePaths(await findMatchingPaths(directory, [`*${sessionId}*`]), {
      env,
      sandbox: sandbox && extendSandbox(sandbox, { writePaths: [directory] }),
    });
  },
};
