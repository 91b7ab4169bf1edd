import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Creates a directory that is removed when the test ends. */
export function createTempDirectory() {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'magenta-test-')));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  return directory;
}

/** Halves the CPU time that each server under test takes to start. */
const compileCache = join(import.meta.dirname, '../../node_modules/.cache/compile');

/** Creates an environment with a new HOME under `root`. It inherits no variable. */
export function createBareEnvironment(root) {
  const home = join(root, 'user');
  mkdirSync(home, { recursive: true });
  return {
    PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin`,
    HOME: home,
    NODE_COMPILE_CACHE: compileCache,
  };
}

/** Writes `{ 'relative/path': content }` under `directory`. */
export function writeFiles(directory, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
}
