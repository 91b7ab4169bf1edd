import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { domain, waitUntil } from '../support/host.ts';
import { createBareEnvironment, createTempDirectory } from '../support/temp-files.ts';

const login = 'sshrouter@hunter';

export function testSsh(test, host) {
  /** Opens an SSH connection that stays open until the test ends, and collects its stdout in `output`. */
  function openSession(args, options) {
    const connection = host.ssh(args, options);
    const session = { connection, output: '' };
    connection.stdout.on('data', (chunk) => {
      session.output += chunk;
    });
    onTestFinished(() => void connection.kill());
    return session;
  }

  test('ssh with only a slug, run in a terminal, opens an interactive shell in the Mood', async () => {
    const { slug } = await host.createMood('Terminal');
    const { ports } = await host.owner.mood(slug);
    const commandLine = ['ssh', ...host.getSshOptions(), login, slug].join(' ');
    const { stdout } = await execa('script', ['-qec', commandLine, '/dev/null'], {
      input: 'echo "in $(pwd) on $(tty)"; exit\n',
    });
    expect(stdout).toContain(`in /moods/${slug} on /dev/pts/`);
    expect(stdout).toContain(`Ports ${ports[0]} to ${ports[1]} are served at https://${slug}0.${domain}`);
    expect(stdout).not.toContain('no terminal');
  });

  test('without a terminal, a one-line warning goes to stderr, and the shell still reads its input', async () => {
    const { slug } = await host.createMood('Plain');
    const { stdout, stderr } = await host.ssh(['-T', login, slug], { input: 'pwd\n' });
    expect(stdout).toBe(`/moods/${slug}`);
    expect(stderr).toMatch(/^magenta: no terminal\..*ssh-config.*$/);
    expect((await host.ssh(['-T', login], { input: 'pwd\n' })).stdout).toBe('/home/sshrouter');
  });

  test("a thread's slug and an old slug resolve to their directories, even while control is stopped", async () => {
    const { slug } = await host.createMood('Before');
    const thread = await host.post(`/api/moods/${slug}/threads`, { title: 'Side' });
    await host.post(`/api/moods/${slug}/rename`, { title: 'After' });
    await waitUntil(() => host.sh('after pwd'), 'the new slug');
    await host.stop('control');
    onTestFinished(() => {
      host.start('control');
      return host.waitUntilSettled();
    });
    expect(await host.sh('before pwd -P')).toBe('/moods/before');
    expect(await host.sh('AFTER pwd')).toBe('/moods/after');
    expect(await host.sh(`${thread.slug} pwd -P`)).toBe('/moods/before/threads/side');
  });

  test('a mistyped slug gets suggestions', async () => {
    await host.createMood('Workshop');
    expect(await host.ssh(['-T', login, 'wrokshop'])).toMatchObject({
      exitCode: 127,
      stdout: '',
      stderr: 'magenta: "wrokshop" is neither a Mood nor a command. Did you mean workshop?',
    });
  });

  test('a slug and a command are never confused', async () => {
    await host.createMood('bash');
    await host.createMood('Date');
    expect(await host.sh('bash', { input: 'echo "ran in $PWD"\n' })).toBe('ran in /home/sshrouter');
    expect(await host.sh('date -u -d @0 +%Y')).toBe('1970');
    expect(await host.sh('for n in 1 2; do echo $n; done')).toBe('1\n2');
    expect(await host.sh(`date printf '%s|' "two  words" '$HOME'`)).toBe('two  words|$HOME|');
  });

  test('scp, sftp, rsync and git transfer identical bytes, and the exit code is propagated', async () => {
    const { directory } = await host.createMood('Transfers');
    const root = createTempDirectory();
    const bytes = randomBytes(1_000_000);
    writeFileSync(join(root, 'file'), bytes);
    const options = host.getSshOptions();
    const sshCommand = ['ssh', ...options].join(' ');
    const env = { ...createBareEnvironment(root), GIT_SSH_COMMAND: sshCommand };
    const runProgram = (program, args, input = '') => execa(program, args, { cwd: root, env, extendEnv: false, input });
    const buildRemotePath = (name) => `${login}:${directory}/${name}`;

    await runProgram('scp', [...options, 'file', buildRemotePath('scp')]);
    await runProgram('scp', [...options, '-O', 'file', buildRemotePath('old-scp')]);
    await runProgram('sftp', [...options, '-b', '-', login], `put file ${directory}/sftp\n`);
    await runProgram('rsync', ['-a', '-e', sshCommand, 'file', buildRemotePath('rsync')]);
    await host.sh(`git init -q --bare ${directory}/repo.git`);
    await runProgram('sh', [
      '-c',
      'git init -q && git add file && git -c user.name=a -c user.email=a@b commit -qm file',
    ]);
    await runProgram('git', ['push', buildRemotePath('repo.git'), 'HEAD:refs/heads/main']);

    const readCommands = ['scp', 'old-scp', 'sftp', 'rsync'].map((name) => `cat ${name}`);
    for (const command of [...readCommands, 'git -C repo.git show main:file']) {
      const receivedBytes = await host.sh(`transfers ${command}`, { encoding: 'buffer', stripFinalNewline: false });
      expect(hash('sha256', receivedBytes), command).toBe(hash('sha256', bytes));
    }
    expect(await host.ssh(['-T', login, 'exit 7'])).toMatchObject({ exitCode: 7, stdout: '', stderr: '' });
  });

  test('-L and -D reach a port that exists only in the workbench', async () => {
    const root = createTempDirectory();
    const serverScript = `net.createServer((s) => s.end('inside')).listen(4555, '127.0.0.1', () => console.log('up'))`;
    const session = openSession([
      ...['-T', '-L', `${root}/local:127.0.0.1:4555`, '-R', `/tmp/back:${root}/local`, login],
      `node -e "${serverScript}; process.stdin.on('end', process.exit).resume()"`,
    ]);
    await expect.poll(() => session.output).toBe('up\n');
    expect(await text(connect(`${root}/local`))).toBe('inside');

    // The SOCKS port is opened in the test host's own network, where every port is free.
    const socksProxyCommand = [
      'ssh',
      ...host.getSshOptions(),
      '-f',
      '-o',
      'ExitOnForwardFailure=yes',
      '-D',
      '1080',
      login,
      'sleep 30',
    ];
    await host.run(socksProxyCommand, { reject: true, stdio: 'ignore' });
    const curlCommand = ['curl', '-s', '--http0.9', '--socks5-hostname', '127.0.0.1:1080', 'http://localhost:4555'];
    expect((await host.run(curlCommand)).stdout).toBe('inside');
  });

  test('an SSH agent is forwarded only with `host.agentForwarding`', async () => {
    const socket = join(createTempDirectory(), 'agent');
    const agent = execa('ssh-agent', ['-D', '-a', socket], { reject: false });
    onTestFinished(() => void agent.kill());
    await waitUntil(() => existsSync(socket), 'the agent');
    await execa('ssh-add', [host.keys.grace.file], { env: { SSH_AUTH_SOCK: socket } });
    const listKeys = () => host.ssh(['-A', login, 'ssh-add -L'], { env: { SSH_AUTH_SOCK: socket } });
    expect(await listKeys()).toMatchObject({ exitCode: 2, stdout: '' });

    host.configure((config) => Object.assign(config.host, { agentForwarding: true }));
    onTestFinished(() => host.configure());
    await expect.poll(listKeys).toMatchObject({ stdout: host.keys.grace.line });
  });

  test('each person is identified by their key, to git and to the magenta command', async () => {
    const name = 'G. "Amazing" O\'Hopper, $USER \\"';
    host.configure(({ people }) => Object.assign(people[1], { git: { name, email: 'grace@example.org' } }));
    onTestFinished(() => host.configure());
    await expect.poll(() => host.sh('printenv GIT_AUTHOR_NAME', { as: 'grace' })).toBe(name);
    expect(await host.sh('git var GIT_COMMITTER_IDENT')).toContain(`ada <ada@${domain}>`);

    const mood = await host.createMood('Known');
    await host.sh(`magenta say ${mood.slug} hello`, { as: 'grace' });
    expect(await mood.events('message')).toMatchObject([{ author: 'grace', text: 'hello' }]);
  });

  test('two people share the tmux session of a Mood', async () => {
    const { slug } = await host.createMood('Pairing');
    const listTmuxClients = () => host.sh(`tmux list-clients -F '#{session_name}'`);
    const ada = openSession(['-tt', login, `${slug} tmux`]);
    await expect.poll(listTmuxClients).toBe(slug);
    const grace = openSession(['-tt', login, `${slug} tmux`], { as: 'grace' });
    await expect.poll(listTmuxClients).toBe(`${slug}\n${slug}`);
    ada.connection.stdin.write('echo "at:$PWD"\r');
    await expect.poll(() => grace.output).toContain(`at:/moods/${slug}`);
    expect(await host.sh(`tmux show-environment -t ${slug} GIT_AUTHOR_NAME`)).toBe('GIT_AUTHOR_NAME=grace');
    await host.sh('tmux kill-server');
  });

  test('a ban closes the SSH connections of a person, and blocks new ones until it is lifted', async () => {
    const grace = openSession([login, 'echo in; cat'], { as: 'grace' });
    await expect.poll(() => grace.output).toBe('in\n');
    await host.post('/api/people/grace/ban', { on: true });
    expect((await grace.connection).exitCode).toBe(255);
    expect((await host.ssh([login, 'true'], { as: 'grace' })).exitCode).toBe(255);
    await host.post('/api/people/grace/ban', { on: false });
    await expect.poll(() => host.sh('echo back', { as: 'grace' })).toBe('back');
  });

  test('only people with `shell` can log in, and removing a key closes its open connections', async () => {
    const permissionDenied = { exitCode: 255, stderr: expect.stringContaining('Permission denied') };
    expect(await host.ssh([login, 'true'], { as: 'bob' })).toMatchObject(permissionDenied);
    expect(await host.ssh(['-p', `${host.sshPort}`, 'root@hunter', 'true'])).toMatchObject(permissionDenied);

    const tunnel = join(createTempDirectory(), 'tunnel');
    const grace = openSession(['-N', '-L', `${tunnel}:127.0.0.1:22`, login], { as: 'grace' });
    const ada = openSession([login, 'cat']);
    await waitUntil(() => existsSync(tunnel), 'the tunnel');
    ada.connection.stdin.write('before ');
    await once(ada.connection.stdout, 'data');

    host.configure(({ people }) => Object.assign(people[1], { keys: [] }));
    onTestFinished(() => host.configure());
    expect((await grace.connection).exitCode).toBe(255);
    expect(await host.ssh([login, 'true'], { as: 'grace' })).toMatchObject(permissionDenied);
    ada.connection.stdin.end('after');
    expect(await ada.connection).toMatchObject({ exitCode: 0, stdout: 'before after' });
    expect(readFileSync(join(host.layout.getSettingsDirectory('workbench'), 'authorized_keys'), 'utf8')).not.toContain(
      'grace',
    );
  });
}
