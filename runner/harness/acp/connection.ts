// Starts an ACP agent's process, and performs the `initialize` handshake.

import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { getErrorMessage } from '../../../protocol/errors.ts';
import { version } from '../../../protocol/version.ts';
import type { ProgramOptions } from '../harness.ts';
import { startProgram } from '../program.ts';

export interface AcpListener {
  onUpdate(notification: acp.SessionNotification): void;
  requestPermission(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse>;
}

export type AcpConnection = Awaited<ReturnType<typeof connectAcp>>;

/** A program that is not an ACP agent may never respond. */
const handshakeTimeoutMs = 120_000;

export const needsSignIn = (error: unknown): boolean =>
  error instanceof acp.RequestError && error.code === acp.RequestError.authRequired().code;

export async function connectAcp(command: string[], options: ProgramOptions, listener: AcpListener) {
  const { stdin, stdout, exited } = startProgram(command, options);
  const connection = acp
    .client({ name: 'magenta' })
    .onNotification('session/update', ({ params }) => listener.onUpdate(params))
    .onRequest('session/request_permission', ({ params }) => listener.requestPermission(params))
    .connect(acp.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>));
  void exited.then(() => connection.close());
  void connection.closed.then(() => stdin.end());
  let signInHint = '';

  /** Formats the cause of a failed request, with the fix if there is one. */
  async function explainError(error: unknown): Promise<string> {
    if (needsSignIn(error))
      return `${command[0]} has no model credentials. Put a key in the agent's \`env\` in magenta.yaml, or sign in where the agent runs. ${signInHint}`;
    return connection.signal.aborted ? exited : getErrorMessage(error);
  }

  const handshakeTimer = setTimeout(() => connection.close(), handshakeTimeoutMs);
  const initialization = await connection.agent
    .request('initialize', { protocolVersion: acp.PROTOCOL_VERSION, clientInfo: { name: 'magenta', version } })
    .catch(async (error) => {
      throw new Error(`\`${command.join(' ')}\` did not start as an ACP agent. ${await explainError(error)}`);
    })
    .finally(() => clearTimeout(handshakeTimer));
  signInHint = initialization.authMethods?.[0]?.description ?? '';
  return {
    agent: connection.agent,
    initialization,
    exited,
    explainError,
    close: () => connection.close(),
  };
}
