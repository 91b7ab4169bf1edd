import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startMagenta } from '../support/magenta.ts';
import { createStepScript } from '../support/model.ts';
import { writeFiles } from '../support/temp-files.ts';

const bash = (command) => ({ tool: 'Bash', input: { command } });

test("the values in a Mood's env files reach no reader, also if the turn creates or changes the file", async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  const reader = await mood.listen();
  writeFiles(mood.directory, { 'app/.env': 'PORT=3000\nNODE_ENV=development\nUPSTREAM=plum-tree-harbour\n' });
  magenta.model.script = createStepScript(
    bash('cut -d= -f2 app/.env'),
    bash('mkdir -p a/b; echo "A=$(echo rats-noel-mulp | rev)" > a/b/prod.env; cut -d= -f2 a/b/prod.env'),
    bash('echo "A=$(echo tsew-erom-mulp | rev)" > app/.env; cut -d= -f2 app/.env; rm a/b/prod.env'),
    { tool: 'Write', input: { file_path: join(mood.directory, '.env.local'), content: 'B=plum-jam-kettle\n' } },
    { text: [...'They are plum-tree-harbour and plum-leon-star.'] },
  );

  const turn = await mood.ask('@magent print the settings');

  expect(turn.filterByKind('tool_result').slice(0, 3)).toMatchObject([
    { text: '3000\ndevelopment\n[REDACTED]' },
    { text: '[REDACTED]' },
    { text: '[REDACTED]' },
  ]);
  expect(turn.reply).toBe('They are [REDACTED] and [REDACTED].');
  expect(JSON.stringify(reader.items)).not.toContain('plum');
  const deltas = reader.filterByKind('delta').map(({ text }) => text);
  expect(deltas.join('')).toBe(turn.reply);
});

test('a look reads no copy of a credential file, and no value of one in another file', async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  const names = ['#.env#', 'prod.env~', 'prod.env-old', 'env.production', '.secrets', '.my.cnf', '.pgpass.bak'];
  writeFiles(mood.directory, Object.fromEntries(names.map((name) => [name, 'CANARY=1\nA=plum-tree-harbour\n'])));
  writeFiles(mood.directory, { 'notes.md': 'CANARY uses plum-tree-harbour\n' });
  magenta.model.script = createStepScript({ tool: 'Grep', input: { pattern: 'CANARY|plum' } }, 'Looked.');

  const turn = await mood.ask('@magent look', await magenta.signInAs('bob'));

  expect(turn.start.tier).toBe('look');
  expect(turn.filterByKind('tool_result')[0].text).toBe(`${mood.directory}/notes.md:1:CANARY uses [REDACTED]`);
  expect(JSON.stringify(magenta.model.requests)).not.toContain('plum-tree');
});
