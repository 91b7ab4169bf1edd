// Debian's real MediaWiki, on SQLite under `php -S`. MEDIAWIKI=<directory> runs another release instead.
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { execa } from 'execa';
import { afterAll, expect, onTestFinished } from 'vitest';
import { requirePrograms } from '../programs.ts';
import { createBareEnvironment } from '../temp-files.ts';

const installDirectory = process.env.MEDIAWIKI ?? '/usr/share/mediawiki';
const botSecret = '0123456789abcdefghijklmnopqrstuv';
const botGrants = 'basic,highvolume,editpage,createeditmovepage';

// Articles are at /wiki/<title>, as on most wikis. Every other path is a file of MediaWiki's.
const routerScript = `<?php
if (!str_starts_with($_SERVER['REQUEST_URI'], '/wiki/')) return false;
$_SERVER['SCRIPT_NAME'] = '/index.php';
unset($_SERVER['PATH_INFO']);
require $_SERVER['DOCUMENT_ROOT'] . '/index.php';
`;

async function startWiki(settings) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'magenta-wiki-')));
  const resolvePath = (name) => join(root, name);
  const env = {
    ...createBareEnvironment(root),
    MW_INSTALL_PATH: installDirectory,
    MW_CONFIG_FILE: resolvePath('LocalSettings.php'),
  };
  const runPhp = (args, options) => execa('php', args, { cwd: root, env, extendEnv: false, ...options });
  const runMaintenanceScript = (script, args = [], input = '') =>
    runPhp([`${installDirectory}/maintenance/${script}.php`, ...args], { input });

  writeFileSync(resolvePath('router.php'), routerScript);
  // Excludes `root` from the opcache, so that each request rereads the settings.
  writeFileSync(resolvePath('uncached'), root);
  const server = runPhp(
    [
      '-d',
      `opcache.blacklist_filename=${resolvePath('uncached')}`,
      '-S',
      '127.0.0.1:0',
      '-t',
      installDirectory,
      resolvePath('router.php'),
    ],
    { env: { ...env, PHP_CLI_SERVER_WORKERS: '3' }, detached: true, reject: false, buffer: false, stdout: 'ignore' },
  );
  const url = /http:\/\/[\d.:]+/.exec((await once(server.stderr, 'data'))[0])[0];
  server.stderr.resume();

  await runMaintenanceScript('install', [
    ...['--dbtype', 'sqlite', '--dbpath', resolvePath('data'), '--dbname', 'wiki', '--confpath', root],
    ...['--server', url, '--scriptpath', '', '--skins', 'Vector', '--pass', 'a-long-admin-password', 'Wiki', 'Admin'],
  ]);
  // Uses WAL so that readers do not block writers, as with a production database.
  const database = new Database(resolvePath('data/wiki.sqlite'));
  database.pragma('journal_mode = WAL');
  database.close();
  const installedSettings = readFileSync(env.MW_CONFIG_FILE, 'utf8');

  const wiki = {
    url,
    api: `${url}/api.php`,
    /** The URL template of articles, with $1 for the title. */
    articleUrl: `${url}/wiki/$1`,
    getPageUrl: (title) => `${url}/wiki/${encodeURIComponent(title.replaceAll(' ', '_'))}`,
    /** A bot password, which may read, edit and purge. */
    bot: { user: 'Admin@magenta', password: botSecret },
    /** Runs one of MediaWiki's maintenance scripts, such as `blockUsers` or `deleteBatch`. */
    runMaintenanceScript,
    /** Replaces the end of LocalSettings.php with `extraSettings`. It applies from the next request. */
    configure: (extraSettings) =>
      writeFileSync(
        env.MW_CONFIG_FILE,
        `${installedSettings}
$wgArticlePath = '/wiki/$1';
$wgInvalidateCacheOnLocalSettingsChange = false;
$wgCacheDirectory = '${resolvePath('cache')}';
$wgShowExceptionDetails = true;
$wgDebugLogGroups = array_fill_keys(['error', 'exception', 'deprecated'], '${resolvePath('faults.log')}');
${extraSettings}
`,
      ),
    /** Returns the warnings, exceptions and deprecations that PHP has logged. */
    readErrorLog: () => (existsSync(resolvePath('faults.log')) ? readFileSync(resolvePath('faults.log'), 'utf8') : ''),
    /** Calls the action API anonymously with `parameters`. */
    async call(parameters) {
      const body = new URLSearchParams({ format: 'json', formatversion: '2', ...parameters });
      const response = await (await fetch(wiki.api, { method: 'POST', body })).json();
      expect(response.error).toBeUndefined();
      return response;
    },
    edit: (title, text) => wiki.call({ action: 'edit', title, text, token: '+\\' }),
    /** Lists the revisions of `title`, newest first, as `{ user, comment, text }`. A missing page has none. */
    async listRevisions(title) {
      const revisionQuery = { prop: 'revisions', rvprop: 'user|comment|content', rvslots: 'main', rvlimit: '50' };
      const [page] = (await wiki.call({ action: 'query', titles: title, ...revisionQuery })).query.pages;
      return (page.revisions ?? []).map(({ user, comment, slots }) => ({ user, comment, text: slots.main.content }));
    },
    async stop() {
      // The workers are the server's children, and share its process group.
      process.kill(-server.pid, 'SIGKILL');
      await server;
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  wiki.configure('');
  await runMaintenanceScript('createBotPassword', ['--appid', 'magenta', '--grants', botGrants, 'Admin', botSecret]);
  wiki.configure(settings);
  return wiki;
}

/**
 * Call it at the top level of a test file. Returns a function that starts the file's wiki on first use. `settings` is
 * PHP for LocalSettings.php. The default removes the limit of 8 anonymous edits a minute.
 */
export function createSharedWiki(settings = '$wgRateLimits = [];') {
  let wikiPromise = null;
  afterAll(async () => (await wikiPromise?.catch(() => {}))?.stop());
  return async () => {
    requirePrograms('php');
    wikiPromise ??= startWiki(settings);
    const wiki = await wikiPromise;
    onTestFinished(() => wiki.configure(settings));
    return wiki;
  };
}
