// `npm run bench [-- NAME...] [-- --json]`. Every other file in this directory is a benchmark. Its default export takes
// a scope (support/scope.ts) and resolves with rows (support/rows.ts).
import { readdirSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { formatRows } from './support/rows.ts';
import { openScope } from './support/scope.ts';

const { values, positionals } = parseArgs({ options: { json: { type: 'boolean' } }, allowPositionals: true });
const benchmarkNames = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.ts') && file !== 'main.ts')
  .map((file) => file.slice(0, -'.ts'.length));
const unknownNames = positionals.filter((name) => !benchmarkNames.includes(name));
if (unknownNames.length > 0) {
  console.error(`There is no benchmark "${unknownNames[0]}". Choose from: ${benchmarkNames.join(', ')}.`);
  process.exit(2);
}

let scope: ReturnType<typeof openScope> | undefined;
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => scope?.close().finally(() => process.exit(130)));

const rows = [];
for (const name of positionals.length > 0 ? positionals : benchmarkNames) {
  console.error(`Running ${name}`);
  scope = openScope();
  try {
    rows.push(...(await (await import(`./${name}.ts`)).default(scope)));
  } catch (error) {
    console.error(`${name} could not be measured:`, error);
    process.exitCode = 1;
  } finally {
    await scope.close();
  }
}
console.log(values.json ? JSON.stringify(rows, null, 2) : formatRows(rows));
