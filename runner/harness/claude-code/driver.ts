import { dirname, join } from 'node:path';
import { z } from 'zod';
import { findRealPath } from '../../../system/paths.ts';
import { extendSandbox } from '../../../system/sandbox/sandbox.ts';
import { deletePaths, findMatchingPaths } from '../delete-files.ts';
import type { Driver } from '../harness.ts';
import { readVersion, runCommand } from '../program.ts';
import { readLoginVariables } from './login.ts';
import { getClaudeProgram } from './program.ts';

export const claudeCodeDriver: Driver = {
  loadOpener: async () => (await import('./session.ts')).openClaudeSession,
  readLoginVariables,

  async checkInstallation(_, { sandbox, ...otherOptions }) {
    const program = getClaudeProgram();
    const options = { ...otherOptions, sandbox: sandbox && extendSandbox(sandbox, { readPaths: [program] }) };
    const name = `Claude Code ${await readVersion([program], options)}`;
    if (!(await runCommand([program, 'auth', 'status'], options)).failed)
      return { status: 'ok', detail: `${name} runs, and has credentials` };
    const detail = `No model credentials for ${name}. Set ANTHROPIC_API_KEY, or sign in with \`claude auth login\`.`;
    return { status: 'warning', detail };
  },

  async deleteSession(sessionId, { env, sandbox, owner, includeMemory }) {
    // Any other string could match the name of one of the owner's projects.
    if (!z.guid().safeParse(sessionId).success) return;
    const patterns = [`*/*${sessionId}*`, `*/*/*${sessionId}*`];
    const agentDirectory = env.CLAUDE_CONFIG_DIR ?? (env.HOME && join(env.HOME, '.claude'));
    if (agentDirectory) {
      // The memory in the owner's directory may hold their own notes.
      const isOwnerDirectory = owner && findRealPath(agentDirectory) === findRealPath(owner.configDirectory);
      // The transcript locates the memory, so it is deleted last: a retry needs it.
      if (includeMemory && !isOwnerDirectory) {
        const transcripts = await findMatchingPaths(agentDirectory, [`projects/*/${sessionId}.jsonl`]);
        await deletePaths(
          transcripts.map((file) => join(dirname(file), 'memory')),
          { env, sandbox },
        );
      }
      await deletePaths(await findMatchingPaths(agentDirectory, patterns), { env, sandbox });
    }
    if (owner) await deletePaths(await findMatchingPaths(owner.configDirectory, patterns));
  },
};
