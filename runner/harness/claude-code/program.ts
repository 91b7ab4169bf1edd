import { createRequire } from 'node:module';

/** The Claude Code binary that comes with the Agent SDK. npm installs the one package that fits this machine. */
export function getClaudeProgram(): string {
  const { resolve } = createRequire(import.meta.resolve('@anthropic-ai/claude-agent-sdk'));
  const name = `@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}`;
  try {
    return resolve(`${name}/claude`);
  } catch {
    return resolve(`${name}-musl/claude`);
  }
}
