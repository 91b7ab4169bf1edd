// bubblewrap reports no denials: a hidden file does not exist, and any other is on a read-only file system.
import { existsSync } from 'node:fs';
import { normalize } from 'node:path';
import { isWithin } from '../paths.ts';
import { getAccess, type Sandbox } from './sandbox.ts';

const writeError = /Read-only file system|\bEROFS\b|Operation not permitted|\bEPERM\b/i;
const readError = /No such file|\bENOENT\b|does not exist|not found|cannot open|Directory nonexistent|does not appear/i;
const absolutePath = /(?<![\w./~-])\/[\w.@+-]+(?:\/[\w.@+-]+)+/g;
const scannedCharacters = 4000;
const maxPathCount = 10;

/** The sandbox has its own of these. */
const privateDirectories = ['/tmp', '/var/tmp', '/proc', '/dev'];

function isDenied(sandbox: Sandbox, path: string, isWrite: boolean): boolean {
  const isHidden = sandbox.hiddenPaths.some((hidden) => isWithin(hidden, path));
  if (!isHidden && privateDirectories.some((directory) => isWithin(directory, path))) return false;
  const access = getAccess(sandbox, path);
  // Only the top directory is tested, to exclude URL paths without revealing which of the owner's files exist.
  return (access === 'hidden' || (isWrite && access === 'read')) && existsSync(path.slice(0, path.indexOf('/', 1)));
}

/**
 * If `output` reports a file error for a path that `sandbox` denies, returns a sentence that names the path and the
 * setting that allows it. `input` is the request that failed, for a tool whose error omits the path.
 */
export function explainDeniedPath(sandbox: Sandbox | undefined, output: string, input = ''): string | undefined {
  if (!sandbox) return undefined;
  const errorLines = output
    .slice(-scannedCharacters)
    .split('\n')
    .filter((line) => writeError.test(line) || readError.test(line));
  for (const line of errorLines.slice(0, maxPathCount)) {
    const isWrite = writeError.test(line) || /cannot create/.test(line);
    const paths = `${line} ${input.slice(0, scannedCharacters)}`.match(absolutePath) ?? [];
    const path = paths.slice(0, maxPathCount).find((each) => isDenied(sandbox, normalize(each), isWrite));
    if (path && sandbox.serverHome && isWithin(sandbox.serverHome, normalize(path)))
      return `The sandbox denies ${path}, which is private to the server.`;
    if (path) {
      // A write into a hidden directory fails with the same error as a read.
      const [denied, setting] = isWrite
        ? [`writing ${path}`, '`sandbox.write`']
        : [path, '`sandbox.read` or `sandbox.write`'];
      return `The sandbox denies ${denied}. To allow it, an admin adds the path to ${setting} in magenta.yaml.`;
    }
  }
  return undefined;
}
