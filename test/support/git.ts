// Real git repos for tests, and a loopback remote that requires a token.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { buildGitIdentityEnvironment } from '../../protocol/config/git-identity.ts';
import { findProgram, requirePrograms } from './programs.ts';
import { writeFiles } from './temp-files.ts';

const gitEnvironment = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  ...buildGitIdentityEnvironment({ name: 'Ada', email: 'ada@example.org' }),
};

/** Runs git as Ada, with no global or system config, and returns its stdout. */
export const runGit = async (cwd, ...args) =>
  (await execa('git', ['-c', 'protocol.file.allow=always', ...args], { cwd, env: gitEnvironment, extendEnv: false }))
    .stdout;

/** Writes `files`, commits all changes in `directory`, and returns the commit's hash. */
export async function commitFiles(directory, files, message = 'Change') {
  writeFiles(directory, files);
  await runGit(directory, 'add', '--all');
  await runGit(directory, 'commit', '--quiet', '--message', message);
  return runGit(directory, 'rev-parse', 'HEAD');
}

const defaultFiles = { 'README.md': 'one\ntwo\nthree\n', '.gitignore': '.env\n*.db\nbuild/\n' };

/** Creates the bare repo `<root>/remotes/<name>.git` with one commit on main, and a maintainer's clone of it. */
export async function createRemote(root, name = 'app', files = defaultFiles) {
  const bare = join(root, 'remotes', `${name}.git`);
  const maintainer = join(root, 'maintainers', name);
  mkdirSync(maintainer, { recursive: true });
  await runGit(root, 'init', '--quiet', '--bare', '--initial-branch=main', bare);
  await runGit(maintainer, 'init', '--quiet', '--initial-branch=main');
  await runGit(maintainer, 'remote', 'add', 'origin', bare);
  await commitFiles(maintainer, files, `Start ${name}`);
  await runGit(maintainer, 'push', '--quiet', '--set-upstream', 'origin', 'main');
  return { bare, maintainer };
}

/**
 * Serves `<root>/remotes` through git http-backend, at `${host}/<name>.git`. Only repos named open-* can be read without
 * the token. Set `isDown` to make every request fail.
 */
export async function serveRemotes(root, token = 'plain-words-as-a-token') {
  const remote = { host: '', token, isDown: false };
  const server = createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url, remote.host);
    const password = atob(request.headers.authorization?.replace('Basic ', '') ?? '').split(':')[1];
    const isPublicRead = pathname.startsWith('/open-') && !request.url.includes('receive-pack');
    if (remote.isDown) return response.writeHead(503).end();
    if (password !== token && !isPublicRead)
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    const { stdout } = await execa('git', ['http-backend'], {
      input: await buffer(request),
      encoding: 'buffer',
      stripFinalNewline: false,
      reject: false,
      extendEnv: false,
      env: {
        ...gitEnvironment,
        GIT_PROJECT_ROOT: join(root, 'remotes'),
        GIT_HTTP_EXPORT_ALL: '1',
        REMOTE_USER: 'someone',
        PATH_INFO: pathname,
        QUERY_STRING: search.slice(1),
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers['content-type'],
        HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
        GIT_PROTOCOL: request.headers['git-protocol'],
      },
    });
    const cgiOutput = Buffer.from(stdout);
    const headerEndIndex = cgiOutput.indexOf('\r\n\r\n');
    const headerLines = String(cgiOutput.subarray(0, headerEndIndex)).split('\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(headerLines.map((line) => line.split(': ')));
    return response.writeHead(Number.parseInt(Status, 10), headers).end(cgiOutput.subarray(headerEndIndex + 4));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  remote.host = `http://127.0.0.1:${server.address().port}`;
  return remote;
}

/** Serves the file system over SSH on loopback. Only `key` is authorized. The public host key is `${hostKey}.pub`. */
export async function serveOverSsh(root) {
  requirePrograms('sshd', 'ssh-keygen');
  const [key, hostKey, config] = ['deploy key', 'host-key', 'sshd.conf'].map((name) => join(root, name));
  for (const file of [key, hostKey]) await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file]);
  writeFiles(root, {
    'sshd.conf': `HostKey ${hostKey}\nAuthorizedKeysFile "${key}.pub"\nAuthenticationMethods publickey\nStrictModes no\n`,
  });
  // As root, sshd requires /run/sshd, which its service normally creates.
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
  const server = createTcpServer((socket) => {
    const sshd = spawn(findProgram('sshd'), ['-i', '-e', '-f', config], { stdio: ['pipe', 'pipe', 'ignore'] });
    pipeline(socket, sshd.stdin, () => {});
    pipeline(sshd.stdout, socket, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { key, hostKey, host: `ssh://${userInfo().username}@127.0.0.1:${server.address().port}` };
}
