import { globSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** The directories that each top-level directory may import, besides itself, protocol/, redaction/ and system/. */
const allowedImports = {
  protocol: [],
  redaction: [],
  system: [],
  control: [],
  host: ['caddy', 'router'],
  runner: [],
  workbench: ['router'],
  router: [],
  caddy: [],
  social: [],
  backup: ['control', 'host'],
  web: [],
  cli: ['control', 'host', 'runner', 'workbench', 'router', 'caddy', 'social', 'backup'],
};

/**
 * The layers of a directory, lowest first. Each entry is a subdirectory or a file, and may import only earlier entries.
 * In `name/*`, each subdirectory is a layer of its own that imports none of the others.
 */
const layerOrders = {
  control: `clock.ts outbound-http.ts live-config.ts record account-provider.ts context.ts hooks.ts access moods settings workers chat memory
    plugins turns wakes threads moderation http core.ts features/* control.ts`,
  protocol: `version.ts errors.ts limits.ts backoff.ts mutex.ts variable-references.ts causes.ts events.ts permissions.ts
    work wiki config text api plugin social routes link client`,
  runner: 'look harness turn runner.ts',
  web: 'app ui markdown settings chat turns search work social moods shell main.tsx',
  workbench: `files git transport moods repos backups trash worktrees move previews maintenance.ts sanitize-response.ts
    keeper.ts`,
};
const maxFilesPerDirectory = 25;

const getTopDirectory = (path) => path.split('/')[0];
const sources = globSync('*/**/*.{ts,tsx}', { exclude: (path) => /^(node_modules|dist|test)(\/|$)/.test(path) });
const imports = sources.flatMap((file) =>
  [
    ...readFileSync(file, 'utf8')
      .replace(/^import type .*/gm, (line) => (line.includes("'.") ? line : ''))
      .matchAll(/\b(?:from |import |import\(\s*)'([^'\s]+)'/g),
  ].map(([, target]) => ({ file, target })),
);

test('each top-level directory imports only the allowed directories', () => {
  const crossDirectoryImports = imports
    .filter(({ target }) => target.startsWith('.'))
    .map(({ file, target }) => ({ file, to: getTopDirectory(join(dirname(file), target)) }))
    .filter(({ file, to }) => to !== getTopDirectory(file));
  expect(crossDirectoryImports).toContainEqual({ file: 'cli/commands/up.ts', to: 'control' });
  expect(
    crossDirectoryImports.filter(
      ({ file, to }) => !['protocol', 'redaction', 'system', ...allowedImports[getTopDirectory(file)]].includes(to),
    ),
  ).toEqual([]);
  expect(Object.keys(allowedImports)).toEqual(expect.arrayContaining([...new Set(sources.map(getTopDirectory))]));
});

const importedFiles = new Map(sources.map((file) => [file, []]));
for (const { file, target } of imports) {
  const targetFile = join(dirname(file), target);
  if (target.startsWith('.') && importedFiles.has(targetFile)) importedFiles.get(file).push(targetFile);
}

test.each(Object.entries(layerOrders))('each layer of %s imports only earlier layers', (root, order) => {
  const layers = order.split(/\s+/);
  function getLayer(file) {
    const [, name, child] = file.split('/');
    return layers.includes(`${name}/*`)
      ? { name: `${name}/${child}`, index: layers.indexOf(`${name}/*`) }
      : { name, index: layers.indexOf(name) };
  }
  const files = sources.filter((file) => getTopDirectory(file) === root && !file.endsWith('.config.ts'));
  expect(files.filter((file) => getLayer(file).index < 0)).toEqual([]);

  const violations = files.flatMap((file) =>
    importedFiles
      .get(file)
      .filter((target) => getTopDirectory(target) === root && getLayer(target).name !== getLayer(file).name)
      .filter((target) => getLayer(target).index >= getLayer(file).index)
      .map((target) => `${file} imports ${target}`),
  );
  expect(violations).toEqual([]);
});

test("only control.ts imports control's features", () => {
  const isFeatureFile = (file) => file.startsWith('control/features/');
  const importers = sources.filter((file) => !isFeatureFile(file) && importedFiles.get(file).some(isFeatureFile));
  expect(importers).toEqual(['control/control.ts']);
});

test('no files import each other in a cycle, types included', () => {
  const visitedFiles = new Set();
  function findCycles(file, path) {
    if (path.includes(file)) return [[...path.slice(path.indexOf(file)), file].join(' > ')];
    if (visitedFiles.has(file)) return [];
    visitedFiles.add(file);
    return importedFiles.get(file).flatMap((target) => findCycles(target, [...path, file]));
  }
  expect(sources.flatMap((file) => findCycles(file, []))).toEqual([]);
});

test(`no source directory has over ${maxFilesPerDirectory} files`, () => {
  const countFiles = (directory) =>
    readdirSync(directory, { withFileTypes: true }).filter((entry) => entry.isFile()).length;
  const directories = [...new Set(sources.map(dirname))];
  expect(directories.filter((directory) => countFiles(directory) > maxFilesPerDirectory)).toEqual([]);
});

test('the packages imported at run time are exactly the dependencies', () => {
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const packages = imports
    .filter(({ file, target }) => getTopDirectory(file) !== 'web' && !/^(\.|node:|#)/.test(target))
    .map(({ target }) => /^(@[^/]+\/)?[^/]+/.exec(target)[0]);
  expect([...new Set(packages)].sort()).toEqual(Object.keys(dependencies).sort());
});

test('only spawnProcess and runProcess start child processes', () => {
  expect(imports.filter(({ target }) => ['node:child_process', 'execa'].includes(target))).toEqual([
    { file: 'system/run-process.ts', target: 'execa' },
    { file: 'system/spawn-process.ts', target: 'node:child_process' },
  ]);
});

test("no code outside the drivers compares a harness's name", () => {
  const comparison = /(?:[=!]==|case) '(?:claude-code|pi|acp)'/;
  const files = sources.filter((file) => !/^runner\/harness\/[^/]+\//.test(file));
  expect(files.filter((file) => comparison.test(readFileSync(file, 'utf8')))).toEqual([]);
});
