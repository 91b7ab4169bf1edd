// A keeper in its own process. After the message `{ steps, kinds }`, it kills itself after `steps` calls of `kinds`.
// With the kind `writeFile` it keeps running, and that one write fails with ENOSPC.
import childProcess from 'node:child_process';
import files from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

let fault = { steps: -1, kinds: [] };
for (const [module, kind] of [
  [files, 'rename'],
  [files, 'writeFile'],
  [childProcess, 'spawn'],
]) {
  const original = module[kind];
  module[kind] = (...args) => {
    if (!fault.kinds.includes(kind) || fault.steps-- !== 0) return original(...args);
    return kind === 'writeFile' ? original('/dev/full', 'anything') : process.kill(process.pid, 'SIGKILL');
  };
}
syncBuiltinESMExports();
process.on('message', (message) => {
  fault = message;
  process.send('set');
});
process.on('disconnect', () => process.exit());

const { startKeeper } = await import('../../workbench/keeper.ts');
await startKeeper({ ...JSON.parse(process.argv[2]), log: console });
