import { findRealPath, isWithin } from '../paths.ts';

/** What a sandboxed process may access. All paths are absolute, and all that is not listed is denied. */
export interface Sandbox {
  /** The path of `bwrap` or `sandbox-exec`. */
  program: string;
  /** Why no sandbox can start on this machine. While it is set, nothing is spawned in this sandbox. */
  unavailableReason?: string;
  readPaths: string[];
  writePaths: string[];
  /** Denied even where a listed directory contains them. A path that is listed inside one is still accessible. */
  hiddenPaths: string[];
  /** The hidden directory with the server's keys and record. No message advises allowing a path in it. */
  serverHome?: string;
}

export interface Confinement {
  sandbox: Sandbox;
  /** The whole environment of the sandboxed children. */
  env: Record<string, string>;
}

export type Access = 'hidden' | 'read' | 'write';

export interface AccessRule {
  /** Without symlinks. */
  path: string;
  access: Access;
}

export const extendSandbox = (
  sandbox: Sandbox,
  { readPaths = [], writePaths = [] }: Partial<Pick<Sandbox, 'readPaths' | 'writePaths'>>,
): Sandbox => ({
  ...sandbox,
  readPaths: [...sandbox.readPaths, ...readPaths],
  writePaths: [...sandbox.writePaths, ...writePaths],
});

/**
 * The rules for the paths that exist, ordered so that a later rule overrides an earlier one. A path inside a writable
 * directory gets no rule of its own: sandboxed code could replace it by a symlink to any file.
 */
export function listAccessRules({ hiddenPaths, readPaths, writePaths }: Sandbox): AccessRule[] {
  const isReplaceable = (path: string) =>
    writePaths.some(
      (directory) =>
        directory !== path &&
        isWithin(directory, path) &&
        !hiddenPaths.some((hidden) => hidden !== directory && isWithin(directory, hidden) && isWithin(hidden, path)),
    );
  const buildRules = (paths: string[], access: Access) =>
    paths
      .filter((path) => access === 'hidden' || !isReplaceable(path))
      .flatMap((path) => findRealPath(path) ?? [])
      .map((path) => ({ path, access }));
  const rules = [
    ...buildRules(hiddenPaths, 'hidden'),
    ...buildRules(readPaths, 'read'),
    ...buildRules(writePaths, 'write'),
  ].sort((a, b) => a.path.length - b.path.length);
  return rules.filter((rule, index) => findAccess(rules.slice(0, index), rule.path) !== rule.access);
}

/** `path` has no symlink in it. */
export const findAccess = (rules: AccessRule[], path: string): Access =>
  rules.findLast((rule) => isWithin(rule.path, path))?.access ?? 'hidden';

/** The access that `sandbox` gives to `realPath`, which is taken literally. */
export const getResolvedAccess = (sandbox: Sandbox, realPath: string): Access =>
  findAccess(listAccessRules(sandbox), realPath);

/** The access that `sandbox` gives to the file at `path`, after symlinks are resolved. */
export const getAccess = (sandbox: Sandbox, path: string): Access =>
  getResolvedAccess(sandbox, findRealPath(path) ?? path);
