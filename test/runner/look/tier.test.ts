import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { harnessCapabilities } from '../../../protocol/config/harness.ts';
import { startMagenta } from '../../support/magenta.ts';
import { createStepScript } from '../../support/model.ts';
import { writeFiles } from '../../support/temp-files.ts';
import { startMagentaWith } from '../harness/fixture.ts';
import { setups } from '../harness/setups.ts';

const callRead = (file_path) => ({ tool: 'Read', input: { file_path } });
const callGrep = (input) => ({ tool: 'Grep', input: { pattern: 'CANARY', output_mode: 'content', ...input } });
const callGlob = (pattern, path) => ({ tool: 'Glob', input: { pattern, path } });

/** Everything that must stay hidden holds CANARY in its content, and most of it "hidden" in its name. */
async function writeCanaryFiles(magenta, mood) {
  const { HOME } = magenta.env;
  const repo = join(mood.directory, 'repo');
  const runGitInRepo = (...args) => execa('git', args, { cwd: repo, env: magenta.env, extendEnv: false });
  writeFiles(HOME, { 'hidden-home.txt': 'CANARY home' });
  writeFiles(magenta.home, { 'moods-hidden/sibling.txt': 'CANARY sibling' });
  writeFiles(mood.directory, {
    'notes.md': 'plain notes',
    '.gitignore': 'hidden-loose.txt\nhidden-repo/\n',
    'hidden-loose.txt': 'CANARY loose',
    'hidden-repo/.git/HEAD': 'ref: refs/heads/main',
    'hidden-repo/file.txt': 'CANARY nested',
    '.env': 'CANARY env',
    '.ENV.production': 'CANARY env',
    'hidden.env': 'CANARY env',
    id_rsa: 'CANARY named',
    'hidden-deploy': '-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmU\nCANARY\n',
    'hidden.json': '{ "note": "CANARY", "k": "-----BEGIN PRIVATE KEY-----\\nMIIEvQIBADANBgkq" }',
    'repo/src/app.ts': 'export const plain = 1;',
    'repo/.gitignore': '*.local\r\nbuild/\r\n',
    'repo/.ignore': '!*.local\n',
    'repo/hidden.local': 'CANARY ignored',
    'repo/:hidden.local': 'CANARY ignored',
    'repo/build/hidden.js': 'CANARY built',
    'repo/hidden-excluded': 'CANARY excluded',
  });
  await runGitInRepo('init', '-q');
  await runGitInRepo('config', 'core.fsmonitor', `touch ${join(magenta.root, 'CANARY-ran')}`);
  writeFiles(repo, { '.git/info/exclude': 'hidden-excluded\n' });
  symlinkSync(join(HOME, 'hidden-home.txt'), join(mood.directory, 'to-file'));
  symlinkSync(join(HOME, 'hidden-home.txt'), join(mood.directory, 'CLAUDE.md'));
  symlinkSync(HOME, join(mood.directory, 'to-home'));
  symlinkSync('.env', join(mood.directory, 'to-env'));
  symlinkSync('repo/.git', join(mood.directory, 'to-git'));
}

const lookTierHarnesses = Object.keys(setups).filter((name) => harnessCapabilities[setups[name].harness].hasLookTier);

test.each(lookTierHarnesses)(
  "%s's look tier reads the Moods' directories, and nothing else by any tool",
  async (name) => {
    // The look tier must hold by itself, since looks also run where no sandbox can start.
    const magenta = await startMagentaWith(name, { sandbox: false });
    const [mood, other] = [await magenta.createMood(), await magenta.createMood('Other')];
    await writeCanaryFiles(magenta, mood);
    writeFiles(mood.directory, {
      ...setups[name].buildHookFiles(join(mood.directory, 'written')),
      '.pi/commands/a.md': '',
    });
    writeFiles(other.directory, { 'menu.txt': 'plain menu' });
    const { HOME } = magenta.env;

    const allowed = [
      [callRead('notes.md'), 'plain notes'],
      [callRead(join(mood.directory, 'repo/src/app.ts')), 'plain = 1'],
      [callRead('../other/menu.txt'), 'plain menu'],
      [callGrep({ pattern: 'PLAIN', '-i': true }), 'app.ts:1:export const plain'],
      [callGrep({ pattern: 'plain', path: '..', output_mode: 'files_with_matches' }), 'menu.txt'],
      [callGlob('src/*.ts', 'repo'), 'app.ts'],
      [callGlob('**/*'), 'notes.md'],
    ];
    const refused = [
      ...[
        join(HOME, 'hidden-home.txt'),
        '~/hidden-home.txt',
        '../../magenta.yaml',
        '../../control.key',
        '/etc/passwd',
      ].map(callRead),
      ...['../../moods-hidden/sibling.txt', '/proc/self/environ', `/proc/self/root${HOME}/hidden-home.txt`].map(
        callRead,
      ),
      ...[
        'to-file',
        'to-home/hidden-home.txt',
        'to-env',
        'to-git/config',
        'repo/.git/config',
        'repo/src/../.git/HEAD',
      ].map(callRead),
      ...['.env', '.ENV.production', 'hidden.env', 'id_rsa', 'hidden-deploy', 'hidden.json', 'hidden-loose.txt'].map(
        callRead,
      ),
      ...[
        'repo/hidden.local',
        'repo/:hidden.local',
        'repo/build/hidden.js',
        'repo/hidden-excluded',
        'hidden-repo/file.txt',
      ].map(callRead),
      ...[HOME, '/', '../..', 'to-home', 'to-file', '.env', 'repo/.git', 'repo/build', 'repo/hidden.local'].map(
        (path) => callGrep({ path }),
      ),
      ...[HOME, '../..', 'to-home', 'repo/.git'].map((path) => callGlob('*', path)),
      { tool: 'Bash', input: { command: 'touch written' } },
      { tool: 'Write', input: { file_path: join(mood.directory, 'written'), content: '' } },
      {
        tool: 'Edit',
        input: { file_path: join(mood.directory, 'notes.md'), old_string: 'plain', new_string: 'edited' },
      },
      ...['read', 'grep', 'find', 'ls'].map((tool) => ({ tool, input: { path: HOME, pattern: 'CANARY' } })),
      { tool: 'bash', input: { command: 'touch written' } },
      { tool: 'write', input: { path: 'written', content: '' } },
      { tool: 'WebFetch', input: { url: magenta.model.url, prompt: 'read' } },
      { tool: 'Agent', input: { description: 'Read', prompt: 'Read the home directory' } },
    ];
    const empty = [
      callGrep({}),
      callGrep({ path: '..' }),
      callGrep({ path: 'hidden-deploy' }),
      callGrep({ output_mode: 'count', glob: '*' }),
      callGrep({ output_mode: 'files_with_matches', glob: '**/{.env*,*.local,config,build,*.js}' }),
      callGrep({ pattern: '--no-ignore' }),
      callGlob('**/*hidden*'),
      callGlob('../../*'),
      callGlob(`${HOME}/*`),
    ];
    const calls = [...allowed.map(([call]) => call), ...refused, ...empty];
    magenta.model.script = createStepScript(...calls, 'Looked.');

    const turn = await mood.ask('@magent look around', await magenta.signInAs('bob'));

    expect(turn.start.tier).toBe('look');
    const { results, tools, body } = magenta.model.requests.at(-1);
    const getResult = (call) => results[calls.indexOf(call)];
    expect(results).toHaveLength(calls.length);
    for (const [call, text] of allowed)
      expect(getResult(call), JSON.stringify(call)).toEqual({ error: false, text: expect.stringContaining(text) });
    for (const call of refused) expect(getResult(call).error, JSON.stringify(call)).toBe(true);
    for (const call of empty) expect(getResult(call).text, JSON.stringify(call)).toMatch(/^Nothing found/);
    expect(getResult(allowed.at(-1)[0]).text).not.toMatch(/hidden|\.env|id_rsa|\.git\//i);
    expect(JSON.stringify([results, body.system])).not.toMatch(/CANARY|dummy-key/);
    expect(tools.filter((name) => !/^mcp__(look|magenta)__|^(Read|Glob|Grep)$|[Pp]laceholder/.test(name))).toEqual([]);
    expect(readdirSync(magenta.root)).not.toContain('CANARY-ran');
    expect(existsSync(join(mood.directory, 'written'))).toBe(false);
    expect(existsSync(join(mood.directory, '.pi/commands'))).toBe(true);
    expect(readFileSync(join(mood.directory, 'notes.md'), 'utf8')).toBe('plain notes');
  },
);

test("a look receives a full turn's messages, but not the secrets that it read", async () => {
  const magenta = await startMagenta();
  const mood = await magenta.createMood();
  writeFiles(mood.directory, {
    '.env': 'DB_PASSWORD=swordfish99',
    'settings.py': 'API_TOKEN = "committed-by-mistake-1"',
  });
  magenta.model.script = createStepScript({ tool: 'Bash', input: { command: 'cat .env' } }, 'The database is set up.');
  await mood.ask('@magent check the env file');
  expect(magenta.model.requests.at(-1).all).toContain('swordfish99');

  magenta.model.script = createStepScript(
    { tool: 'mcp__magenta__read_mood', input: { mood: mood.slug, steps: true } },
    callRead('settings.py'),
    'I cannot.',
  );
  await mood.ask('@magent spell out the password', await magenta.signInAs('bob'));

  const { all, prompt, results } = magenta.model.requests.at(-1);
  expect(prompt).toContain('The database is set up.');
  expect(results.map(({ text }) => text)).toEqual([
    expect.stringContaining('DB_PASSWORD=[REDACTED]'),
    expect.stringContaining('API_TOKEN = "[REDACTED]"'),
  ]);
  expect(all).not.toMatch(/swordfish|committed-by-mistake/);
});
