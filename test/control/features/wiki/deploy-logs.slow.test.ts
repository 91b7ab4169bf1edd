import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startBrowser } from '../../../support/browser.ts';
import { createConversation } from '../../../support/conversation.ts';
import { runCommand } from '../../../support/magenta.ts';
import { createBareEnvironment, createTempDirectory } from '../../../support/temp-files.ts';
import { createSharedExtension, extensionKey } from '../../../support/wiki/extension.ts';

const startExtension = createSharedExtension();

async function startFixture() {
  const fixture = await startExtension();
  const { bare, wiki } = fixture;
  const root = createTempDirectory();
  const env = {
    ...createBareEnvironment(root),
    MAGENTA_HOME: root,
    MAGENTA_SERVER: bare.url,
    MAGENTA_TOKEN: bare.owner.token,
  };
  const runDeployLog = (args, extraEnv = {}, options = {}) =>
    runCommand(['deploy-log', ...args], { ...env, ...extraEnv }, { cwd: root, stripFinalNewline: false, ...options });
  const deploys = createConversation(() => bare.owner, { slug: 'deploys' });
  const spoolDirectory = join(root, 'deploys');
  const getLogTitle = async () => (await deploys.events('message')).flatMap(({ links }) => links).at(-1);
  return {
    ...fixture,
    root,
    env,
    runDeployLog,
    deploys,
    getLogTitle,
    runDeploy: (script, ...rest) => runDeployLog(['--', 'sh', '-c', script], ...rest),
    readPosts: async () => (await deploys.listTexts('message')).map((text) => text.replace(/^Deploy .*` /, '')),
    readLogSource: async () => (await wiki.listRevisions(await getLogTitle()))[0].text,
    readSpooledLogs: () => readdirSync(spoolDirectory).map((name) => readFileSync(join(spoolDirectory, name), 'utf8')),
  };
}

test('a deploy passes through its input, output and exit code, is reported in a Mood, and gets a redacted page', async () => {
  const { wiki, runDeploy, deploys, readPosts, getLogTitle, readLogSource, readSpooledLogs } = await startFixture();
  const script = String.raw`: @magent '[[Not a link]]'; cat; printf 'with hunter2-\033[1m'; printf 'hunter2\n'; echo "$OTHER" >/dev/stderr; printf '\377end'; exit 3`;
  const env = { DB_PASSWORD: 'hunter2-hunter2', OTHER: `only the server knows ${extensionKey}` };
  const { exitCode, stdout, stderr } = await runDeploy(script, env, {
    input: Buffer.from('typed\r\n'),
    encoding: 'latin1',
  });
  expect(exitCode).toBe(3);
  expect(stdout).toBe('typed\r\nwith hunter2-\x1b[1mhunter2\n\xffend');
  const page = await getLogTitle();
  expect(page).toMatch(/^Deploy logs\/20\d\d-/);
  expect(stderr).toContain(`${env.OTHER}\nmagenta: The log is on the wiki, as "${page}".\n`);

  expect(await readPosts()).toEqual([
    expect.stringMatching(/^started at /),
    expect.stringMatching(/^failed with exit code 3 after .* Log: \[\[Deploy logs/),
  ]);
  expect(await deploys.events('message')).toMatchObject([
    { mentions: [], links: [] },
    { mentions: [], links: [page] },
  ]);
  expect(await wiki.listRevisions(page)).toMatchObject([{ user: 'Admin' }]);
  for (const line of [
    'typed\n',
    'with &#91;REDACTED&#93;\n',
    'only the server knows &#91;REDACTED',
    'By:      ada, on ',
  ])
    expect(await readLogSource()).toContain(line);
  expect(readSpooledLogs()).toEqual([]);
});

test('a log is inert as wikitext', async () => {
  const { wiki, runDeployLog, getLogTitle } = await startFixture();
  const log = `</pre></nowiki><script>throw 1</script> {{subst:Boom}} {{#moods:}} ~~~~ [[Category:X]] &amp;\n== x ==\n<!-- -{a}- __TOC__ https://spam.example`;
  await runDeployLog(['--', 'printf', '%s', log]);
  const title = await getLogTitle();
  const page = await (await startBrowser()).visit(wiki.getPageUrl(title));
  expect(await page.locator('.mw-parser-output pre').allInnerTexts()).toEqual([
    expect.stringContaining(log),
    `${log}\n`,
  ]);
  const { parse } = await wiki.call({ action: 'parse', page: title, prop: 'links|templates|externallinks|sections' });
  expect(parse).toMatchObject({ links: [], templates: [], externallinks: [], sections: [] });
});

test('while the wiki is unreachable a deploy is still reported, and --retry uploads its log', async () => {
  const { line, runDeploy, runDeployLog, readPosts, readLogSource, readSpooledLogs } = await startFixture();
  line.isDown = true;
  expect(await runDeploy('echo kept $API_TOKEN', { API_TOKEN: 'plainwords' })).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining('--retry'),
  });
  expect(readSpooledLogs()).toContain('kept [REDACTED]\n');
  expect((await runDeployLog(['--retry'])).exitCode).toBe(1);
  expect((await readPosts()).slice(1)).toEqual([expect.stringMatching(/^succeeded .* not on the wiki yet.$/)]);

  line.isDown = false;
  expect((await runDeployLog(['--retry'])).exitCode).toBe(0);
  expect((await readPosts()).slice(2)).toEqual([expect.stringMatching(/^now has its log/)]);
  expect(await readLogSource()).toContain('\nkept ');
  expect(readSpooledLogs()).toEqual([]);
});

test('a deploy runs while the server is down, and the next one reports both', async () => {
  const { bare, runDeploy, readPosts, readLogSource } = await startFixture();
  await bare.restart(async () =>
    expect(await runDeploy('echo first; exit 7')).toMatchObject({ exitCode: 7, stdout: 'first\n' }),
  );
  await runDeploy('true');
  expect((await readPosts()).map((text) => text.split(' ')[0])).toEqual(['started', 'succeeded', 'started', 'failed']);
  expect(await readLogSource()).toContain('<pre>\nfirst\n</pre>');
});

test('an unresponsive server does not block a deploy, whose log stays queued for that server', async () => {
  const { runDeploy, runDeployLog } = await startFixture();
  const sockets = [];
  const unresponsiveServer = createServer((socket) => sockets.push(socket));
  await once(unresponsiveServer.listen(0, '127.0.0.1'), 'listening');
  const running = runDeploy('echo ran', { MAGENTA_SERVER: `http://127.0.0.1:${unresponsiveServer.address().port}` });
  await once(running.stdout, 'data');
  unresponsiveServer.close();
  for (const socket of sockets) socket.destroy();
  expect(await running).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('did not answer in 3 s') });
  expect((await runDeployLog(['--retry'])).stderr).toContain('No deploy is waiting');
});

test('a signal is forwarded to the command, and a killed deploy is reported as interrupted', async () => {
  const { runDeploy, runDeployLog, readPosts, readLogSource } = await startFixture();
  const stopped = runDeploy('echo up; exec cat');
  await once(stopped.stdout, 'data');
  process.kill(stopped.pid, 'SIGTERM');
  expect((await stopped).exitCode).toBe(143);
  expect((await readPosts()).at(-1)).toMatch(/^was stopped by SIGTERM/);

  const killed = runDeploy('echo halfway; exec cat');
  await once(killed.stdout, 'data');
  expect((await runDeployLog(['--retry'])).stderr).toContain('No deploy is waiting');
  process.kill(killed.pid, 'SIGKILL');
  killed.stdin.end();
  await killed;
  await runDeployLog(['--retry']);
  expect((await readPosts()).at(-1)).toMatch(/^was cut off/);
  expect(await readLogSource()).toContain('<pre>\nhalfway\n</pre>');
});

test('a long log is truncated on the wiki and complete on disk, even after stdout is closed', async () => {
  const { runDeploy, readLogSource, readSpooledLogs } = await startFixture();
  const running = runDeploy(`echo first; yes '{{{{{{{{{{{{{{{{{{{' | head -n 50000; echo last`, {}, { buffer: false });
  await once(running.stdout, 'data');
  running.stdout.destroy();
  expect((await running).exitCode).toBe(0);
  expect(await readLogSource()).toMatch(/<pre>\nfirst\n.* bytes are left out .*\nlast\n<\/pre>$/s);
  expect(readSpooledLogs().map(({ length }) => length)).toEqual([1_000_011]);
});

test('a daemon that the deploy starts does not block it, and outlives it', async () => {
  const { root, runDeploy } = await startFixture();
  const daemon = 'while [ -d "$PWD" ] && [ ! -e go ]; do sleep 0.05; done; echo more && echo more >&2 && touch lived';
  expect((await runDeploy(`(${daemon}) </dev/null &`)).exitCode).toBe(0);
  writeFileSync(join(root, 'go'), '');
  await expect.poll(() => existsSync(join(root, 'lived'))).toBe(true);
});

test('a missing or unknown command is reported', async () => {
  const { runDeployLog } = await startFixture();
  expect(await runDeployLog([])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('Give either a command'),
  });
  expect(await runDeployLog(['--', 'no-such-program'])).toMatchObject({
    exitCode: 127,
    stderr: expect.stringContaining('no such program'),
  });
});

test('a deploy runs although its log cannot be written, and reports that', async () => {
  const { root, runDeploy, readPosts, readLogSource } = await startFixture();
  expect(await runDeploy('echo ran', { TMPDIR: join(root, 'none') })).toMatchObject({ exitCode: 0, stdout: 'ran\n' });
  expect(await readLogSource()).toContain('The output could not be read');
  const unwritableHome = createTempDirectory();
  writeFileSync(join(unwritableHome, 'deploys'), '');
  expect(await runDeploy('echo ran', { MAGENTA_HOME: unwritableHome })).toMatchObject({ exitCode: 0, stdout: 'ran\n' });
  expect((await readPosts()).at(-1)).toContain('its log could not be written in full');
});

test('a deploy runs without a bot or its Mood, reports both, and keeps its log', async () => {
  const { bare, wikiConfig, runDeployLog, readSpooledLogs } = await startFixture();
  bare.reconfigure({ wiki: { ...wikiConfig, bot: undefined } });
  const { exitCode, stderr } = await runDeployLog(['--mood', 'attic', '--', 'echo', 'local']);
  expect(exitCode).toBe(0);
  expect(stderr).toMatch(/There is no Mood "attic".*has no wiki.bot/s);
  expect(readSpooledLogs()).toEqual(['local\n']);
});

test('a log that is sent twice has one revision', async () => {
  const { bare, wiki } = await startFixture();
  const deploy = {
    id: '0123abcd',
    startedAt: '2030-01-01T00:00:00Z',
    command: 'x',
    machine: 'm',
    outcome: 'succeeded',
  };
  const sendLog = (log) => bare.owner.send('POST', '/api/wiki/deploy-logs', { ...deploy, log });
  const { page } = await sendLog('one');
  expect(await sendLog('two')).toEqual({ page });
  expect(await wiki.listRevisions(page)).toMatchObject([{ text: expect.stringContaining('\none\n') }]);
});

test('a private server keeps a log off the wiki, unless showPrivate is set, and redact rewrites the local log', async () => {
  const { bare, wiki, wikiConfig, root, env, runDeploy, getLogTitle, readLogSource, readSpooledLogs } =
    await startFixture();
  const listPages = async () => (await wiki.call({ action: 'query', list: 'allpages', aplimit: 'max' })).query.allpages;
  const pagesBefore = await listPages();
  bare.reconfigure({ public: false });
  expect((await runDeploy('echo plans zq7plainlookingword9')).stderr).toContain(
    `\`public: false\`, so the log is only in ${root}`,
  );
  expect(await listPages()).toEqual(pagesBefore);
  expect(await getLogTitle()).toBeUndefined();
  expect(readSpooledLogs()).toEqual(['plans zq7plainlookingword9\n']);
  expect((await runCommand(['redact'], env, { input: 'zq7plainlookingword9' })).exitCode).toBe(0);
  expect(readSpooledLogs()).toEqual(['plans [REDACTED]\n']);

  bare.reconfigure({ public: false, wiki: { ...wikiConfig, extension: { key: extensionKey, showPrivate: true } } });
  await runDeploy('echo plans zq7plainlookingword9');
  expect(await readLogSource()).toContain('plans &#91;REDACTED&#93;');
});

test('redact removes a secret from a log page, and from its history once the bot may delete pages', async () => {
  const { bare, wiki, wikiConfig, line, env, runDeploy, getLogTitle } = await startFixture();
  const secret = 'walrus&{ember}<quartz';
  const redactSecret = () => runCommand(['redact'], env, { input: secret });
  const readHistory = async () => (await wiki.listRevisions(await getLogTitle())).map(({ text }) => text);
  const redactedSource = expect.stringContaining('<pre>\nuse &#91;REDACTED&#93; &#38; go\n</pre>');
  const config = { ...wikiConfig, deployLogs: 'Project:Deploys' };
  bare.reconfigure({ wiki: config });
  await runDeploy('echo "use $VALUE & go"', { VALUE: secret });

  line.isDown = true;
  expect(await redactSecret()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('ECONNREFUSED') });
  line.isDown = false;
  expect(await redactSecret()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('"Delete pages"') });
  expect(await readHistory()).toEqual([redactedSource, expect.stringContaining('walrus')]);

  const grants = 'basic,editpage,createeditmovepage,delete';
  await wiki.runMaintenanceScript('createBotPassword', [
    '--appid',
    'deleter',
    '--grants',
    grants,
    'Admin',
    wiki.bot.password,
  ]);
  bare.reconfigure({ wiki: { ...config, bot: { ...config.bot, username: 'Admin@deleter' } } });
  expect(await redactSecret()).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('Redacted the deploy log'),
  });
  expect(await readHistory()).toEqual([redactedSource]);
});
