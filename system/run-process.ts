import { execa, type Options, type ResultPromise } from 'execa';
import { buildCommand, closeSandboxAfterExit, type ProcessPolicy } from './spawn-process.ts';

export type RunOptions = Options & ProcessPolicy;

/**
 * Runs `program` under the rules of `spawnProcess`, and collects its output. The options and the result are execa's,
 * except that `env`, if given, is the child's whole environment.
 */
export function runProcess<const CallOptions extends RunOptions = Record<never, never>>(
  program: string,
  args: string[],
  options?: CallOptions,
): ResultPromise<CallOptions> {
  const { sandbox, oomScore, ...rest }: RunOptions = options ?? {};
  const command = buildCommand([program, ...args], { sandbox, oomScore }, rest.cwd);
  const subprocess = execa(command.program, command.args, {
    extendEnv: rest.env === undefined,
    ...rest,
    ...(sandbox && { killDescendants: true }),
  });
  if (sandbox) closeSandboxAfterExit(subprocess.nodeChildProcess);
  return subprocess as unknown as ResultPromise<CallOptions>;
}
