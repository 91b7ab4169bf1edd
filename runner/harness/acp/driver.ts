import { missingCommandMessage } from '../../../protocol/config/harness.ts';
import { deletePaths, findMatchingPaths } from '../delete-files.ts';
import type { Driver } from '../harness.ts';
import { buildOpencodeEnvironment, deleteOpencodeSession, opencodeName } from './opencode.ts';
import { getNoteDirectory, SessionNoteStore } from './session-notes.ts';

export const acpDriver: Driver = {
  loadOpener: async () => (await import('./session.ts')).openAcpSession,

  /** ACP has no query for credentials. An agent that lacks them rejects `session/new`. */
  async checkInstallation(command, options) {
    if (!command) throw new Error(`In magenta.yaml, ${missingCommandMessage}.`);
    const { connectAcp, needsSignIn } = await import('./connection.ts');
    const { agent, initialization, explainError, close } = await connectAcp(
      command,
      { ...options, env: { ...buildOpencodeEnvironment({ moodHooks: false }), ...options.env } },
      { onUpdate() {}, requestPermission: async () => ({ outcome: { outcome: 'cancelled' } }) },
    );
    const { agentInfo, agentCapabilities } = initialization;
    const name = agentInfo ? `${agentInfo.name} ${agentInfo.version}` : command[0];
    try {
      await agent.request('session/new', { cwd: options.cwd, mcpServers: [] });
      return agentCapabilities?.mcpCapabilities?.http
        ? { status: 'ok', detail: `${name} runs, and opens a session. Only a turn can try its credentials` }
        : { status: 'warning', detail: `${name} runs, but has no MCP over HTTP, so it gets none of Magenta's tools.` };
    } catch (error) {
      return { status: needsSignIn(error) ? 'warning' : 'failed', detail: await explainError(error) };
    } finally {
      close();
    }
  },

  async deleteSession(sessionId, { command, env, sandbox, stateDirectory }) {
    if (command && new SessionNoteStore(stateDirectory).read(sessionId)?.agent === opencodeName)
      await deleteOpencodeSession(command, sessionId, { env, sandbox });
    await deletePaths(await findMatchingPaths(getNoteDirectory(stateDirectory), [`${sessionId}.*`]));
  },
};
