// Owns the resources of one benchmark, and releases them when it ends.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export function openScope() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'magenta-bench-')));
  const cleanups = [() => rmSync(root, { recursive: true, force: true, maxRetries: 5 })];

  const scope = {
    /** Registers `cleanup` to run on `close`, in reverse order of registration. */
    defer: (cleanup) => void cleanups.push(cleanup),

    /** Creates the temporary directory `name`, and returns its path. */
    directory(name) {
      mkdirSync(join(root, name), { recursive: true });
      return join(root, name);
    },

    /** Builds an environment with a temporary HOME and none of the current user's variables. */
    environment: (name) => ({
      PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin`,
      HOME: scope.directory(name),
    }),

    /** Spawns `command`, and resolves once its output matches `readyPattern`. */
    async serve(command, args, readyPattern, options = {}) {
      const child = spawn(command, args, { env: scope.environment('user'), stdio: 'pipe', ...options });
      await once(child, 'spawn');
      const closed = once(child, 'close');
      scope.defer(() => {
        child.kill();
        // Prosody sometimes does not exit on SIGTERM.
        const killTimer = setTimeout(() => child.kill('SIGKILL'), 10_000);
        return closed.finally(() => clearTimeout(killTimer));
      });
      let output = '';
      const match = await new Promise((resolve, reject) => {
        for (const stream of [child.stdout, child.stderr]) {
          stream.setEncoding('utf8').on('data', (text) => {
            output += text;
            if (readyPattern.test(output)) resolve(readyPattern.exec(output));
          });
        }
        closed.then(() => reject(new Error(`${command} exited before its output matched ${readyPattern}:\n${output}`)));
      });
      return { pid: child.pid, match };
    },

    async close() {
      while (cleanups.length > 0) await cleanups.pop()();
    },
  };
  return scope;
}
