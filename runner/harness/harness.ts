// The interface between the runner and a harness's driver.

import type { McpServer } from '../../protocol/config/harness.ts';
import type { Tier, Usage } from '../../protocol/events.ts';
import type { TurnJob } from '../../protocol/link/runner.ts';
import type { Sandbox } from '../../system/sandbox/sandbox.ts';
import type { LookTool } from '../look/tools.ts';

/** The Claude Code of the account that runs `magenta up`. */
export interface OwnerAccount {
  /** Holds the login and the transcripts. */
  configDirectory: string;
  /** The environment in which Claude Code acts as the owner. */
  env: Record<string, string>;
  /** Whether the agent has no credential of its own. Control then starts only the owner's turns. */
  lendsLogin: boolean;
  /** CLAUDE_CODE_OAUTH_TOKEN of the server's environment. It takes precedence over the stored login. */
  token?: string;
}

/** The options that are fixed for the lifetime of a harness's process. A change to any of them starts a new process. */
export interface LaunchOptions {
  directory: string;
  tier: Tier;
  instructions: string;
  /** Control's tools, over Streamable HTTP. */
  mcp: { url: string; token: string };
  /** The agent's configured MCP servers. Empty at the look tier. */
  mcpServers: Record<string, McpServer>;
  /** The program and its arguments, for a harness that the user installs. */
  command: string[] | undefined;
  /** The runner's persistent storage, outside the Moods. */
  stateDirectory: string;
  /** The process's whole environment. */
  env: Record<string, string>;
  /** Undefined in a container, with `sandbox: false`, and for a look where no sandbox can start. */
  sandbox?: Sandbox;
  owner?: OwnerAccount;
  model: string | undefined;
  effort: 'low' | 'medium' | 'high' | 'xhigh' | 'max' | undefined;
  /** Whether the full tier loads the hooks, settings and MCP servers in the directory. The look tier never does. */
  moodHooks: boolean;
}

/** Control's MCP server and the agent's own, by name. */
export const getMcpServers = ({ mcp, mcpServers }: LaunchOptions): Record<string, McpServer> => ({
  magenta: { url: mcp.url, headers: { authorization: `Bearer ${mcp.token}` } },
  ...mcpServers,
});

/** The failure of a turn whose harness could not connect to control's MCP server at `url`. */
export const createMcpConnectionError = (url: string, cause: string): Error =>
  new Error(
    `The harness could not connect to Magenta's MCP server at ${url}, so it has none of Magenta's tools. ${cause}`,
  );

/** The prefix of control's tool names, as the model sees them. Events omit it. */
export const controlToolPrefix = 'mcp__magenta__';

export type TextKind = 'message' | 'thought';

/** Not yet redacted. `parent` is the id of the tool call that started the emitting subagent. */
export type HarnessEvent =
  /** The session's id. Emitted in every turn, before any model output. */
  | { type: 'session'; id: string }
  /** Starts a text block. A block that was still open is abandoned. */
  | { type: 'open'; of: TextKind }
  | { type: 'delta'; text: string }
  /** A complete block, whether or not it was streamed. */
  | { type: 'text'; of: TextKind; text: string; parent?: string }
  | { type: 'tool_call'; call: string; tool: string; input: Record<string, unknown>; parent?: string }
  | { type: 'tool_result'; call: string; text: string; error: boolean; parent?: string }
  | { type: 'compacted' }
  /** What this turn has cost so far. */
  | { type: 'spent'; usd: number }
  | { type: 'notice'; text: string };

export interface HarnessResult {
  /** `session_lost`: the session to resume is missing, or cannot be forked at its checkpoint. Nothing was run. */
  end: 'done' | 'failure' | 'session_lost';
  /** The cause of a failure, and what to do about it. */
  text: string;
  usage?: Usage;
  checkpoint?: string;
  /** The context's size after the turn. Absent if the harness does not report it. */
  context?: { usedTokens: number; windowTokens: number };
}

/** The runner's callbacks for one turn. */
export interface TurnListener {
  emit(event: HarnessEvent): void;
  /**
   * Awaited before each tool that can change files, with its `file` if known. Resolves with the reason to refuse it, if
   * any.
   */
  beforeChange(file: string | undefined): Promise<string | undefined>;
}

export interface HarnessSession {
  /** Resolves when the harness can take no further turn. */
  readonly ended: Promise<void>;
  /** Runs one turn, and never rejects. The prompt is text: the harness must not read commands or file names in it. */
  run(action: TurnJob['action'], prompt: string, listener: TurnListener): Promise<HarnessResult>;
  /** Interrupts the running turn, which still reports its cost. */
  interrupt(): void;
  /** Releases the driver's own resources. The runner terminates the processes. */
  close(): void;
}

/** Thrown by a `SessionOpener` if the session cannot be resumed or forked. */
export class SessionLostError extends Error {}

/**
 * Starts a harness as the leader of a new process group, unless `signal` is aborted. At the look tier, the harness gets
 * no file tool but `lookTools`.
 */
export type SessionOpener = (
  launch: LaunchOptions,
  session: TurnJob['session'],
  lookTools: LookTool[],
  signal: AbortSignal,
) => Promise<HarnessSession>;

export interface ProgramOptions {
  cwd: string;
  env: Record<string, string>;
  sandbox?: Sandbox;
  /** Ends the program. */
  signal: AbortSignal;
}

export interface HarnessCheck {
  status: 'ok' | 'warning' | 'failed';
  /** The finding and, unless `status` is ok, the fix. */
  detail: string;
}

interface DeletionOptions extends Pick<LaunchOptions, 'command' | 'env' | 'sandbox' | 'owner' | 'stateDirectory'> {
  /** Also deletes the harness's automatic memory of the session's working directory. */
  includeMemory: boolean;
}

/** All that the runner knows of one harness. What control must know is in `harnessCapabilities`. */
export interface Driver {
  /** Imports the session code, so that a harness's SDK loads only on first use. */
  loadOpener(): Promise<SessionOpener>;
  /** Reports the version of the harness, and whether it has credentials. Calls no model. */
  checkInstallation(command: LaunchOptions['command'], options: ProgramOptions): Promise<HarnessCheck>;
  /** Deletes all that is stored under `sessionId`. Does nothing for another harness's session. */
  deleteSession(sessionId: string, options: DeletionOptions): Promise<void>;
  /** The environment variables that sign the harness in as `owner`. */
  readLoginVariables?(owner: OwnerAccount | undefined): Promise<Record<string, string>>;
}
