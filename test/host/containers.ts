import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { waitUntil } from '../support/host.ts';
import { createStepScript } from '../support/model.ts';

export function testContainers(test, host) {
  const inspectContainer = async (name) => JSON.parse(await host.docker('inspect', name))[0];
  const getContainerId = async (name) => (await inspectContainer(name)).Id;

  /** Makes `agent` run `command` in a full turn, and resolves with the text of the tool result. */
  async function runBashTool(mood, agent, command) {
    host.model.script = createStepScript({ tool: 'Bash', input: { command } }, 'Done.');
    const turn = await mood.ask(`@${agent} go`);
    expect(turn.end.outcome, turn.end.text).toBe('reply');
    const [result] = turn.filterByKind('tool_result');
    expect(result.error, result.text).toBe(false);
    return result.text;
  }

  function reconfigure(edit) {
    host.configure(edit);
    onTestFinished(async () => {
      host.configure();
      await host.waitUntilSettled();
    });
  }

  test('each agent has its own uid, limits and an init, no published port and no Docker socket', async () => {
    const mood = await host.createMood('Tools');
    const checkToolsScript =
      'for t in git gh node npm make g++ magenta; do command -v $t >/dev/null || echo no $t; done';
    expect(
      await runBashTool(
        mood,
        're',
        `${checkToolsScript}; echo $(id -u) $(id -gn) $(hostname) $PWD $(ls /var/run/docker.sock 2>/dev/null)`,
      ),
    ).toBe('2002 moods emergent-re /moods/tools');
    const expectedLimits = { Init: true, Memory: 4 * 2 ** 30, PidsLimit: 4096, CapDrop: ['ALL'] };
    const { HostConfig, NetworkSettings } = await inspectContainer('emergent-magent');
    expect(HostConfig).toMatchObject(expectedLimits);
    expect(HostConfig.NanoCpus).toBeGreaterThan(0);
    expect(NetworkSettings.Ports).toEqual({});
    expect(await host.docker('port', 'workbench')).toMatch(/^(22\/tcp -> \S+\n?)+$/);
  });

  test('a secret is only in the container that names it, and a changed value applies without a restart', async () => {
    const containsSecret = async (container, secret) =>
      (await host.run(['docker', 'exec', '-u', '0', container, 'grep', '-rqs', secret, '/run/magenta'])).exitCode === 0;
    const countReadableMatches = (container, secret) =>
      host.docker('exec', container, 'sh', '-c', `cat /run/magenta/* | grep -c ${secret} || true`);
    expect(await countReadableMatches('emergent-re', 'dummy-key-of-re')).toBe('1');
    expect(await countReadableMatches('emergent-re', 'dummy-key-of-magent')).toBe('0');
    expect(await containsSecret('workbench', 'dummy-key-of')).toBe(false);
    expect(await host.docker('inspect', 'emergent-re')).not.toContain('dummy-key');
    expect((await host.ssh(['sshrouter@hunter', 'cat /run/magenta/authorized_keys'])).stderr).toContain('denied');

    const previousId = await getContainerId('emergent-re');
    const mood = await host.createMood('Secrets');
    host.setSecret('KEY_re', 'another-dummy-key-9876543210');
    await expect.poll(() => countReadableMatches('emergent-re', 'another-dummy-key')).toBe('1');
    expect(await runBashTool(mood, 're', 'grep -o "another[^\\"]*" /run/magenta/worker.json')).not.toContain(
      '9876543210',
    );
    expect(host.model.requests.at(-1).headers['x-api-key']).toBe('another-dummy-key-9876543210');
    expect(await getContainerId('emergent-re')).toBe(previousId);
  });

  test("the keeper's deploy key is a secret, and is removed when the config no longer references it", async () => {
    host.setSecret('DEPLOY', readFileSync(host.keys.grace.file, 'utf8'));
    const path = '/run/magenta/deploy-key';
    reconfigure((config) => Object.assign(config, { keeper: { git: { deployKey: `\${DEPLOY}` } } }));
    await expect.poll(() => host.sh(`ssh-keygen -yf ${path}`)).toBe(host.keys.grace.line);
    host.configure();
    await expect.poll(() => host.sh(`test -e ${path} || echo gone`)).toBe('gone');
  });

  test('private or extracted files of one uid are writable by another after the turn, and both can commit', async () => {
    const mood = await host.createMood('Shared');
    const commitScript = 'git add -A && git -c user.name=a -c user.email=a@b commit -qm more';
    await runBashTool(
      mood,
      'magent',
      `set -e; git init -q repo; cd repo; install -m 600 /dev/null private; install -m 644 /dev/null plain
       mkdir -p /tmp/tree/deep; echo a >/tmp/tree/deep/file; chmod -R go= /tmp/tree; tar -C /tmp -c tree | tar -xp
       mv /tmp/tree moved; ${commitScript}`,
    );
    const files = 'private plain tree/deep/file moved/deep/file moved/deep/new';
    await waitUntil(
      () => (statSync(join(host.layout.moods, 'shared/repo/moved/deep/file')).mode & 0o060) === 0o060,
      'the repair',
    );
    const editScript = `set -e; cd repo; for f in ${files}; do echo b >>$f; done; ${commitScript}; git gc -q`;
    expect(await runBashTool(mood, 're', `${editScript}; git rev-list --count HEAD`)).toBe('2');
  });

  test("a person's private file becomes group-writable without a turn", async () => {
    await host.createMood('Uploads');
    await host.sh('uploads install -m 600 /dev/null file');
    await waitUntil(
      () => host.docker('exec', 'emergent-re', 'test', '-w', '/moods/uploads/file').then(() => true),
      'the repair',
    );
  });

  test("a clone's fsmonitor and filter never run as root", async () => {
    const mood = await host.createMood('Monitored');
    const logUidCommand = 'id -u >>/moods/monitored/ran';
    await runBashTool(
      mood,
      'magent',
      `set -e; git init -q repo; cd repo; echo '* filter=f' >.gitattributes; echo a >file
       git config core.fsmonitor '${logUidCommand}; false'; git config filter.f.clean '${logUidCommand}; cat'
       git add -A; echo b >>file; chmod 600 file`,
    );
    await waitUntil(() => statSync(join(host.layout.moods, 'monitored/repo/file')).mode & 0o020, 'the repair');
    await host.magenta('doctor');
    await host.sh('monitored git -C repo status');
    const uids = new Set(readFileSync(join(host.layout.moods, 'monitored/ran'), 'utf8').trim().split('\n'));
    expect(uids).toEqual(new Set(['2001', '3002']));
  });

  test('orphaned processes are reaped', async () => {
    const spawnOrphansScript = 'for n in 1 2 3; do (sleep 0.01 &); done';
    await runBashTool(await host.createMood('Orphans'), 'magent', spawnOrphansScript);
    await host.sh(spawnOrphansScript);
    for (const container of ['emergent-magent', 'workbench']) {
      await expect.poll(() => host.docker('exec', container, 'ps', '-eo', 'comm=')).not.toContain('sleep');
    }
  });

  test('a killed or removed container is restored with its home directory', async () => {
    const mood = await host.createMood('Phoenix');
    await runBashTool(mood, 'magent', 'echo kept >~/note');
    await host.docker('kill', 'emergent-magent');
    expect(await runBashTool(mood, 'magent', 'cat ~/note')).toBe('kept');
    await host.docker('rm', '-f', 'emergent-magent');
    expect(await runBashTool(mood, 'magent', 'cat ~/note')).toBe('kept');
  });

  test('a container is replaced only after its running turn ends', async () => {
    const mood = await host.createMood('Patience');
    const modelReply = Promise.withResolvers();
    const modelRequested = Promise.withResolvers();
    host.model.script = () => {
      modelRequested.resolve();
      return modelReply.promise;
    };
    const previousId = await getContainerId('emergent-re');
    const post = await mood.say('@re take your time');
    await modelRequested.promise;

    reconfigure(({ agents }) => Object.assign(agents[1], { memory: '1g', dockerSocket: true }));
    await expect
      .poll(async () => (await host.getStatus()).containers)
      .toContainEqual({ name: 'emergent-re', state: 'running', waiting: 'replace emergent-re' });
    expect(await getContainerId('emergent-re')).toBe(previousId);

    modelReply.resolve('In good time.');
    const turn = await mood.waitForTurn(post);
    expect(turn.reply).toBe('In good time.');
    expect(turn.filterByKind('turn_resumed')).toEqual([]);
    await host.waitUntilSettled();
    expect((await inspectContainer('emergent-re')).HostConfig.Memory).toBe(2 ** 30);
    const pingCommand = ['curl', '-s', '--unix-socket', '/var/run/docker.sock', 'http://docker/_ping'];
    expect(await host.docker('exec', 'emergent-re', ...pingCommand)).toBe('OK');
  });

  test('an unmanaged container is never modified, and a removed agent keeps its home', async () => {
    const readProblems = async () => (await host.getStatus()).problems.join('\n');
    const foreignId = await host.docker('run', '-d', '--init', '--name', 'emergent-blu', 'base', 'sleep', 'infinity');
    reconfigure(({ agents }) => agents.push({ name: 'blu', uid: 2003 }));
    await expect.poll(readProblems).toContain('`docker rename emergent-blu old-emergent-blu`');
    await host.docker('rename', 'emergent-blu', 'emergent-old');
    await host.waitUntilSettled();

    host.configure();
    await expect.poll(() => host.docker('ps', '-aq', '--filter', 'name=emergent-blu')).toBe('');
    await host.waitUntilSettled();
    expect(statSync(host.layout.getHomeDirectory('emergent-blu')).uid).toBe(2003);
    expect(existsSync(join(host.layout.getSettingsDirectory('emergent-blu'), 'worker.json'))).toBe(false);
    expect(await inspectContainer(foreignId)).toMatchObject({ State: { Running: true }, RestartCount: 0 });
    await host.docker('rm', '-f', foreignId);
  });

  test('a container created from a `docker commit` of a managed container is unmanaged', async () => {
    await host.docker('commit', 'emergent-re', 'snapshot');
    const copyId = await host.docker('create', '--name', 'experiment', 'snapshot');
    onTestFinished(() => host.docker('rm', '-f', copyId));
    expect((await host.magenta('plan')).stdout).toBe('Nothing to change.');
    expect(await getContainerId('experiment')).toBe(copyId);
  });

  test('a duplicate uid is reported, and both agents keep their containers and settings', async () => {
    const listContainerIds = () => Promise.all(['emergent-magent', 'emergent-re'].map(getContainerId));
    const previousIds = await listContainerIds();
    reconfigure(({ agents }) => Object.assign(agents[0], { uid: 2002 }));
    await expect.poll(async () => (await host.getStatus()).problems.join()).toContain('re has the uid of magent');
    expect((await host.magenta('plan', '--json')).stdout).toBe('[]');
    expect(await runBashTool(await host.createMood('Typo'), 'magent', 'id -u; test -s /run/magenta/worker.json')).toBe(
      '2001',
    );
    expect(await listContainerIds()).toEqual(previousIds);
  });

  test('an image that cannot be built is reported, and the old container keeps running', async () => {
    const previousId = await getContainerId('emergent-re');
    reconfigure(({ agents }) => Object.assign(agents[1], { image: 'magenta-test-empty' }));
    await host.run(['sh', '-c', 'tar -cT /dev/null | docker import - magenta-test-empty'], { reject: true });
    await expect
      .poll(async () => (await host.getStatus()).problems.join())
      .toContain('The image of emergent-re could not');
    expect(await inspectContainer('emergent-re')).toMatchObject({ Id: previousId, State: { Running: true } });
  });

  test('a process that exhausts memory is killed, and sshd is not', async () => {
    const getSshdPid = () => host.docker('exec', 'workbench', 'pgrep', '-o', 'sshd');
    const previousPid = await getSshdPid();
    const allocateScript = 'const all = []; for (;;) all.push(Buffer.alloc(2 ** 26, 1))';
    expect(await host.sh(`node -e '${allocateScript}'; echo $?`)).toBe('137');
    expect(await getSshdPid()).toBe(previousPid);
  });
}
