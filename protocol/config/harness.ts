import { z } from 'zod';
import { createChoiceSchema } from './value-types.ts';

export const Harness = z.enum(['claude-code', 'pi', 'acp']);
export type Harness = z.infer<typeof Harness>;

export const defaultHarness: Harness = 'claude-code';

interface HarnessCapabilities {
  /** Its driver can run it with none of its own tools, loading nothing from its directory. */
  hasLookTier: boolean;
  /** It takes Claude Code's credentials: ANTHROPIC_API_KEY, or else the login of the server's owner. */
  usesClaudeLogin: boolean;
  /** It can fork the session of an attached terminal. */
  canForkTerminalSession: boolean;
  /** It lists an MCP server's tools only when its session opens. */
  listsToolsOnce: boolean;
  /** It has no default for `command`. */
  requiresCommand: boolean;
}

/** Code outside the drivers reads this table, and never compares a harness's name. */
export const harnessCapabilities: Record<Harness, HarnessCapabilities> = {
  'claude-code': {
    hasLookTier: true,
    usesClaudeLogin: true,
    canForkTerminalSession: true,
    listsToolsOnce: false,
    requiresCommand: false,
  },
  pi: {
    hasLookTier: true,
    usesClaudeLogin: false,
    canForkTerminalSession: false,
    listsToolsOnce: true,
    requiresCommand: false,
  },
  acp: {
    hasLookTier: false,
    usesClaudeLogin: false,
    canForkTerminalSession: false,
    listsToolsOnce: false,
    requiresCommand: true,
  },
};

const StringRecord = z.record(z.string(), z.string()).default({});

export const McpServer = z.union(
  [
    z.strictObject({ command: z.string(), args: z.array(z.string()).default([]), env: StringRecord }),
    z.strictObject({ url: z.url({ protocol: /^https?$/ }), headers: StringRecord }),
  ],
  { error: 'expected a `command` with any `args` and `env`, or a `url` with any `headers`' },
);
export type McpServer = z.infer<typeof McpServer>;

/** Keys of each entry of `agents`. */
export const harnessConfigFields = {
  harness: createChoiceSchema(...(Harness.options as [Harness]))
    .default(defaultHarness)
    .describe('The program that runs the model and its tools.'),
  command: z
    .array(z.string())
    .min(1)
    .optional()
    .describe('The program and its arguments, for a harness that you install. For pi, the default is [pi].'),
  commands: z
    .partialRecord(Harness, z.array(z.string()).min(1))
    .default({})
    .describe('The `command` of each other harness that a Mood may choose for it.'),
  mcpServers: z
    .record(z.string().regex(/^(?!(magenta|look)$)[a-z][a-z0-9-]{0,30}$/), McpServer)
    .default({})
    .describe('More tools for its full tier, by name: a `command` with `args` and `env`, or a `url` with `headers`.'),
};

export const missingCommandMessage = 'an acp agent needs the program to run, such as `command: [opencode, acp]`';

/** A zod refinement: adds an issue if `agent` uses the acp harness and has no `command`. */
export function requireCommand(agent: { harness: Harness; command?: string[] }, context: z.RefinementCtx): void {
  if (harnessCapabilities[agent.harness].requiresCommand && !agent.command)
    context.addIssue({ code: 'custom', path: ['harness'], message: missingCommandMessage });
}
