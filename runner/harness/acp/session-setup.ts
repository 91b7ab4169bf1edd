// Starting, resuming and forking an ACP agent's session, and choosing its model.

import { type McpServer, RequestError, type SessionConfigOption } from '@agentclientprotocol/sdk/unstable';
import type { TurnJob } from '../../../protocol/link/runner.ts';
import { getMcpServers, type LaunchOptions, SessionLostError } from '../harness.ts';
import { type AcpConnection, needsSignIn } from './connection.ts';

interface EnteredSession {
  sessionId: string;
  configOptions?: SessionConfigOption[] | null;
}

export async function enterSession(
  { agent, initialization }: AcpConnection,
  launch: LaunchOptions,
  cwd: string,
  requested: TurnJob['session'],
): Promise<EnteredSession> {
  const { mcpCapabilities, sessionCapabilities, loadSession } = initialization.agentCapabilities ?? {};
  const toNameValuePairs = (values: Record<string, string>) =>
    Object.entries(values).map(([name, value]) => ({ name, value }));
  const mcpServers = Object.entries(getMcpServers(launch)).flatMap(([name, server]): McpServer[] => {
    if ('command' in server) return [{ name, ...server, env: toNameValuePairs(server.env) }];
    return mcpCapabilities?.http
      ? [{ type: 'http', name, url: server.url, headers: toNameValuePairs(server.headers) }]
      : [];
  });
  if (!requested) return agent.request('session/new', { cwd, mcpServers });

  const session = { sessionId: requested.id, cwd, mcpServers };
  try {
    if (requested.fork) {
      if (sessionCapabilities?.fork) return await agent.request('session/fork', session);
    } else if (sessionCapabilities?.resume || loadSession) {
      const method = sessionCapabilities?.resume ? 'session/resume' : 'session/load';
      return { ...(await agent.request(method, session)), sessionId: requested.id };
    }
  } catch (error) {
    // Agents do not agree on the error for a session that they do not have.
    if (!(error instanceof RequestError) || needsSignIn(error)) throw error;
  }
  throw new SessionLostError('The ACP agent cannot resume or fork the session.');
}

function findSelectOption(options: EnteredSession['configOptions'], category: 'model' | 'thought_level') {
  const option = options?.find((candidate) => candidate.category === category);
  if (option?.type !== 'select') return undefined;
  const values = option.options.flatMap((entry) => ('group' in entry ? entry.options : [entry]));
  return { id: option.id, current: option.currentValue, values: values.map(({ value }) => value) };
}

/** Sets `model` and `effort`, and resolves with the model in use. An `effort` that the model lacks is skipped. */
export async function configureSession(
  { agent }: AcpConnection,
  { model, effort }: LaunchOptions,
  entered: EnteredSession,
): Promise<string> {
  let { sessionId, configOptions } = entered;
  async function setOption(configId: string, value: string): Promise<void> {
    ({ configOptions } = await agent.request('session/set_config_option', { sessionId, configId, value }));
  }

  if (model) {
    const models = findSelectOption(configOptions, 'model');
    if (!models) throw new Error(`This ACP agent offers no choice of model, so it cannot use "${model}". Unset it.`);
    const value = models.values.includes(model) ? model : models.values.find((name) => name.endsWith(`/${model}`));
    if (!value) throw new Error(`There is no model "${model}". Choose from: ${models.values.slice(0, 40).join(', ')}.`);
    await setOption(models.id, value);
  }
  const efforts = findSelectOption(configOptions, 'thought_level');
  if (effort && efforts?.values.includes(effort)) await setOption(efforts.id, effort);
  return findSelectOption(configOptions, 'model')?.current ?? '';
}
