// Checks the links, config examples and commands in the documentation.
import { chmodSync, existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { createProgram } from '../cli/program/program.ts';
import { parseConfig } from '../protocol/config/config.ts';
import { mainFile, startMagenta } from './support/magenta.ts';
import { requirePrograms } from './support/programs.ts';
import { writeFiles } from './support/temp-files.ts';

const pages = globSync(['*.md', 'docs/*.md']).map((file) => [file, readFileSync(file, 'utf8')]);
const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'));

const listCaptures = (text, pattern) => [...text.matchAll(pattern)].map(([, capture]) => capture);
const listCodeBlocks = (text, language) => listCaptures(text, new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'));
const listShellLines = (text) =>
  listCodeBlocks(text, 'sh').flatMap((block) => block.replaceAll('\\\n', '').trim().split('\n'));

/** Returns the arguments of each `magenta` command in the shell `line`. */
const parseMagentaArguments = (line) =>
  listCaptures(line, /(?:^|\$\(|-- |sudo |\| )magenta ((?:'[^']*'|"[^"]*"|\S#|[^<>|#)'"])*)/g).map((argumentText) =>
    listCaptures(argumentText, /('[^']*'|"[^"]*"|\S+)/g).map((word) => word.replace(/^(['"])(.*)\1$/, '$2')),
  );

/** Replaces the actions of `command` and its subcommands with no-ops, so that only arguments are parsed. */
function disableActions(command = createProgram()) {
  command.exitOverride().configureOutput({ writeErr: () => {} });
  if (command.commands.length === 0) command.action(() => {});
  for (const child of command.commands) disableActions(child);
  return command;
}

/** Lists the `words` that are not a subcommand or option of `command`. Required arguments may be absent. */
function listUnknownWords(words, command = createProgram()) {
  const child = command.commands.find((candidate) => candidate.name() === words[0]);
  if (child) return listUnknownWords(words.slice(1), child);
  if (command.commands.length > 0) return words.slice(0, 1);
  const ownWords = words.includes('--') ? words.slice(0, words.indexOf('--')) : words;
  return ownWords.filter((word) => word.startsWith('--') && !command.options.some(({ long }) => long === word));
}

const listAnchors = (text) =>
  listCaptures(text, /^#+ (.*)/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

/** Matches commands that require another machine, a host, a wiki or a terminal. Other tests cover them. */
const unrunnablePattern =
  /example\.org|acme\/|\[\[|REPOSITORY|magenta (secret|adopt|try|deploy-log|social)|magenta redact +#/;

describe.each(pages)('%s', (file, text) => {
  test('has no broken links or paths', () => {
    const brokenLinks = listCaptures(text, /\]\((?!https?:)([^)]+)/g).filter((link) => {
      const [path, anchor] = link.split('#');
      const target = path ? join(dirname(file), path) : file;
      return !existsSync(target) || (anchor && !listAnchors(readFileSync(target, 'utf8')).includes(anchor));
    });
    const paths = listCaptures(text, /`((?:test|control|runner|protocol|cli|social|web|\.ci)\/[\w./-]*)`/g);
    expect([
      ...brokenLinks,
      ...paths.filter((path) => !existsSync(path) && !/^control\/(record\.db)?$/.test(path)),
    ]).toEqual([]);
  });

  test('has only valid config examples and commands', async () => {
    for (const example of listCodeBlocks(text, 'yaml').filter((block) => !block.startsWith('# .magenta.yaml')))
      expect(() => parseConfig(example, file), example).not.toThrow();
    for (const args of listShellLines(text).flatMap(parseMagentaArguments))
      await expect(disableActions().parseAsync(args, { from: 'user' }), args.join(' ')).resolves.toBeDefined();
    expect(
      listCaptures(text, /`(?:sudo )?magenta ([^`]+)`/g).flatMap((argumentText) =>
        listUnknownWords(argumentText.split(/\s+/)),
      ),
    ).toEqual([]);
    expect(listCaptures(text, /(?:^|`)npm run (?!dev)(\w+)/gm).filter((name) => !scripts[name])).toEqual([]);
    expect(
      listCaptures(text, /npm test -- (?:--config )?([\w/-]+)/g).filter((path) => globSync(`${path}*`).length === 0),
    ).toEqual([]);
  });

  const lines = listShellLines(text).filter(
    (line) => /^(magenta|curl|export) /.test(line) && !unrunnablePattern.test(line),
  );
  if (lines.length === 0) return;

  test('has commands that succeed in order against a real server', async () => {
    requirePrograms('curl');
    const magenta = await startMagenta();
    const [cwd, { directory }] = [join(magenta.root, 'desk'), await magenta.createMood('Kitchen')];
    const devCommand = `node -e "http.createServer().listen(process.env.PORT)"`;
    writeFiles(directory, { 'package.json': JSON.stringify({ scripts: { dev: devCommand } }) });
    writeFiles(cwd, {
      'house-rules.md': 'Be brief.\n',
      'secret.txt': 'a-pasted-secret\n',
      magenta: `#!/bin/sh\nexec '${process.execPath}' '${mainFile}' "$@"\n`,
    });
    chmodSync(join(cwd, 'magenta'), 0o755);
    writeFiles(cwd, { 'grace.pub': magenta.keys.grace.line });
    const script = lines
      .join('\n')
      .replaceAll('http://127.0.0.1:2600', magenta.url)
      .replaceAll('~/.magenta', magenta.home)
      .replace(/^curl /gm, 'curl --fail ');
    const env = { ...magenta.env, PATH: `${cwd}:${magenta.env.PATH}`, TEAL_KEY: 'a-dummy-key' };

    const result = await execa('sh', ['-exc', script], {
      cwd,
      env,
      extendEnv: false,
      reject: false,
      all: true,
      input: '',
    });

    expect(result.exitCode, result.all).toBe(0);
  });
});
