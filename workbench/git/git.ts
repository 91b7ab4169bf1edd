import { dirname } from 'node:path';
import { MagentaError } from '../../protocol/errors.ts';
import type { Redactor } from '../../redaction/redactor.ts';
import type { Environment } from '../../system/environment.ts';
import { runProcess } from '../../system/run-process.ts';
import { explainDeniedPath } from '../../system/sandbox/denied-paths.ts';
import type { Sandbox } from '../../system/sandbox/sandbox.ts';
import type { FileSystem } from '../files/file-system.ts';

interface GitOptions {
  input?: string;
  /** Treats exit code 1 as an empty result, and resolves with ''. */
  optional?: boolean;
  /** Set for a command that reaches a remote. It also detaches the terminal, so that nothing can prompt. */
  timeoutMinutes?: number;
  /** Output beyond this many characters is discarded. */
  maxOutputLength?: number;
  hooks?: boolean;
  environment?: Environment;
  onStderr?(text: string): void;
}

/** A failed git command. `exitCode` is undefined if git did not start or was killed. `stderr` is redacted. */
export class GitError extends MagentaError {
  readonly exitCode: number | undefined;
  readonly stderr: string;

  constructor(command: string | undefined, exitCode: number | undefined, stderr: string) {
    const code = /No space left on device|Disk quota exceeded/.test(stderr.replace(/^remote:.*/gm, ''))
      ? 'disk_full'
      : 'conflict';
    super(code, `git ${command} failed: ${stderr}`);
    this.exitCode = exitCode;
    this.stderr = stderr;
  }
}

/** Runs git in one directory. Resolves with its output, or rejects with a GitError. */
export type Git = (args: string[], options?: GitOptions) => Promise<string>;
export type GitFactory = (directory: string, environment?: Environment) => Git;

export interface GitContext {
  /** Has no more access than the sandbox of `git`. */
  fs: FileSystem;
  git: GitFactory;
  /** Has no symlink in it. */
  stateDirectory: string;
}

/** The fallback identity for the keeper's commits. A configured identity is in the environment, and overrides it. */
export const keeperIdentityOptions = ['-c', 'user.name=Magenta', '-c', 'user.email=magenta@localhost'];

/** By default git flushes neither loose objects nor refs. For writes that become the only copy of someone's work. */
export const durableWriteOptions = ['-c', 'core.fsync=committed,reference', '-c', 'core.fsyncMethod=batch'];

const configOverrides = [
  'core.fsmonitor=false',
  'core.quotePath=false',
  'core.splitIndex=false',
  'core.safecrlf=false',
  'color.ui=false',
  // 0 starts one worker for each core.
  'checkout.workers=0',
  'log.showSignature=false',
  'submodule.recurse=false',
  // Garbage collection prunes the worktrees of the whole repo.
  'gc.auto=0',
  'maintenance.auto=false',
];

/** Removes progress lines, which end in a bare CR. ssh ends its lines in CRLF, so those are normalized first. */
const stripProgress = (stderr: string): string =>
  stderr
    .replaceAll('\r\n', '\n')
    .replace(/^[^\n]*\r/gm, '')
    .trim();

export function createGit(baseEnvironment: Environment, redactor: Redactor, sandbox?: Sandbox): GitFactory {
  return (directory, environment) =>
    async (
      args,
      { input, optional, timeoutMinutes, maxOutputLength, hooks, environment: overrides, onStderr } = {},
    ) => {
      const config = hooks ? configOverrides : [...configOverrides, 'core.hooksPath=/dev/null'];
      const child = runProcess('git', [...config.flatMap((setting) => ['-c', setting]), ...args], {
        cwd: directory,
        sandbox,
        env: {
          ...baseEnvironment,
          LC_ALL: 'C',
          GIT_OPTIONAL_LOCKS: '0',
          GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh',
          // If `directory` has no .git, git must not discover a repo in a parent directory.
          GIT_CEILING_DIRECTORIES: dirname(directory),
          ...environment,
          ...overrides,
        },
        ...(input === undefined ? { stdin: 'ignore' } : { input }),
        ...(timeoutMinutes && { timeout: timeoutMinutes * 60_000, killDescendants: true }),
        ...(maxOutputLength && { maxBuffer: { stdout: maxOutputLength } }),
        reject: false,
      });
      if (onStderr) child.stderr.on('data', (chunk) => onStderr(String(chunk)));
      const result = await child;
      if (!result.failed || (maxOutputLength && result.isMaxBuffer)) return result.stdout;
      if (optional && result.exitCode === 1) return '';
      const failure = result.timedOut
        ? `timed out after ${timeoutMinutes} minutes`
        : stripProgress(result.stderr) || result.originalMessage || `status ${result.exitCode}`;
      const cause = [failure, explainDeniedPath(sandbox, failure)].filter(Boolean).join('\n');
      const command = args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith('-'));
      throw new GitError(command, result.exitCode, redactor.redactText(cause).slice(-2000));
    };
}

export const splitLines = (output: string): string[] => output.split('\n').filter(Boolean);
export const splitFields = (output: string): string[] => output.split('\0').filter(Boolean);

/** The id of the commit that `name` resolves to, or ''. */
export const resolveCommit = (git: Git, name: string): Promise<string> =>
  git(['rev-parse', '--quiet', '--verify', `${name}^{commit}`], { optional: true });

/** The branch that HEAD is on, or '' when it is detached. */
export const readCurrentBranch = async (git: Git): Promise<string> =>
  (await git(['symbolic-ref', '--quiet', 'HEAD'], { optional: true })).replace(/^refs\/heads\//, '');

/** Maps each branch's name to its commit. */
export async function listBranches(git: Git): Promise<Map<string, string>> {
  const output = await git(['for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads']);
  return new Map(splitLines(output).map((line) => line.split(' ') as [string, string]));
}

/** The clone's stashes, newest first, each with the branch that it was made on. */
export async function listStashes(git: Git): Promise<{ commit: string; message: string; branch: string }[]> {
  return splitLines(await git(['stash', 'list', '--format=%H %gs'])).map((line) => {
    const [, commit = '', message = ''] = /^(\S+) ?(.*)$/.exec(line) ?? [];
    return { commit, message, branch: /^(?:WIP on|On) ([^:]+):/.exec(message)?.[1] ?? '' };
  });
}

/** Quotes `text` as a value in a config file, or as a line of `objects/info/alternates`. */
export const quoteForGit = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
