import { statSync } from 'node:fs';
import { findRealPath, isWithin } from '../paths.ts';
import { type AccessRule, listAccessRules, type Sandbox } from './sandbox.ts';

/**
 * The arguments of `bwrap` that precede the command. The network namespace is shared, so that previews and control
 * are reachable. `--die-with-parent` is omitted: it would turn a SIGTERM of `bwrap` into a SIGKILL of the command.
 */
export function buildBubblewrapArguments(sandbox: Sandbox, cwd: string): string[] {
  const rules = listAccessRules(sandbox);
  const listedPaths = [...new Set([...sandbox.readPaths, ...sandbox.writePaths])];
  // A path that is listed through a symlink, as /bin usually is, must keep that name too.
  const symlinks = listedPaths.flatMap((path) => {
    const target = findRealPath(path);
    const isCovered = listedPaths.some((other) => other !== path && isWithin(other, path));
    return target && target !== path && !isCovered ? ['--symlink', target, path] : [];
  });
  const isDirectory = (path: string) => statSync(path).isDirectory();
  const buildMount = ({ path, access }: AccessRule) => {
    if (access === 'hidden') return isDirectory(path) ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
    return [access === 'read' ? '--ro-bind' : '--bind', path, path];
  };
  // `--dev` would cover these, so they are mounted after it.
  const isSharedMemory = ({ path }: AccessRule) => isWithin('/dev/shm', path);
  const mounts = rules.filter((rule) => !isSharedMemory(rule)).flatMap(buildMount);
  const maskedDirectories = rules.filter(({ path, access }) => access === 'hidden' && isDirectory(path));
  return [
    ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL'],
    ...['--tmpfs', '/tmp', '--symlink', '/tmp', '/var/tmp', ...symlinks, ...mounts],
    ...['--proc', '/proc', '--dev', '/dev', ...rules.filter(isSharedMemory).flatMap(buildMount)],
    // Otherwise a write to a denied path would succeed, in memory, and be lost.
    ...[...maskedDirectories.map(({ path }) => path), '/'].flatMap((path) => ['--remount-ro', path]),
    ...['--chdir', cwd, '--'],
  ];
}
