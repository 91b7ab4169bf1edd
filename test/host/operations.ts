import { once } from 'node:events';
import { globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { writeEntry } from '../../host/files.ts';
import { domain } from '../support/host.ts';
import { createStepScript } from '../support/model.ts';

export function testOperations(test, host) {
  const listContainerIds = () => host.docker('ps', '-q', '--no-trunc');

  test('`plan` shows what a draft config would change, and changes nothing', async () => {
    await host.waitUntilSettled();
    const previousIds = await listContainerIds();
    const draftFile = join(host.root, 'draft.yaml');
    host.configure((config) => {
      config.host.sshPort = 22;
      config.people.shift();
      config.agents[1] = { name: 'zed', uid: 2003 };
    }, draftFile);
    const settings = '/opt/magenta/settings';
    expect(JSON.parse((await host.magenta('plan', '--json', '--config', draftFile)).stdout)).toEqual([
      `update ${settings}/workbench/authorized_keys`,
      `make ${settings}/emergent-zed`,
      `make ${settings}/emergent-zed/worker.json`,
      `remove ${settings}/emergent-re/worker.json`,
      'replace workbench',
      'build the image of emergent-zed',
      'make emergent-zed',
      'remove emergent-re',
    ]);
    expect((await host.magenta('plan')).stdout).toBe('Nothing to change.');
    expect(await listContainerIds()).toBe(previousIds);
  });

  test('`plan` names an agent with no uid, or a duplicate uid, and a secret that is not set', async () => {
    const draftFile = join(host.root, 'draft.yaml');
    host.configure(
      ({ agents }) => agents.push({ name: 'a' }, { name: 'b', uid: 2001, env: { X: `\${GONE}` } }),
      draftFile,
    );
    const { exitCode, stderr } = await host.magenta('plan', '--config', draftFile);
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/a has no uid.*\n.*b has the uid of magent.*\n.*magenta secret set GONE/);
  });

  test('a restarted host worker changes nothing, and the live status shows it offline and then online', async () => {
    await host.waitUntilSettled();
    const socket = new WebSocket(`${host.url}/api/status/live`, host.tls);
    onTestFinished(() => socket.terminate());
    let status = JSON.parse((await once(socket, 'message'))[0]);
    socket.on('message', (frame) => {
      status = JSON.parse(frame);
    });
    const expectedContainers = ['workbench', 'emergent-magent', 'emergent-re'].map((name) => ({
      name,
      state: 'running',
    }));

    await host.stop('host');
    await expect.poll(() => status.workers[0]).toMatchObject({ name: 'host', online: false });
    const logOffset = host.log().length;
    host.start('host');
    await expect.poll(() => status.containers).toEqual(expectedContainers);
    await host.waitUntilSettled();
    expect(host.log().slice(logOffset)).not.toContain('"name":"host"');
    expect(status.disks.map(({ holds }) => holds)).toEqual(['record', 'moods']);
    expect(await (await fetch(`${host.url}/api/metrics`)).text()).toContain(
      'magenta_container_running{name="workbench"} 1',
    );
  });

  test('an SSH port that is in use is reported, and the problem clears when the config is corrected', async () => {
    host.configure((config) => Object.assign(config.host, { sshPort: host.httpsPort }));
    await expect.poll(async () => (await host.getStatus()).problems.join()).toContain('address already in use');
    host.configure();
    await host.waitUntilSettled();
    await expect.poll(async () => (await host.getStatus()).problems).toEqual([]);
  });

  test("Caddy proxies neither the workers' link nor the gate", async () => {
    for (const path of [
      '/api/worker',
      '/api/gate',
      `/api/gate/certificate?domain=${domain}`,
      '/api/%67ate',
      '//api/gate',
    ]) {
      const response = await fetch(`${host.url}${path}`);
      expect([response.status, await response.text()], path).toEqual([404, '']);
    }
  });

  test('control can read neither the secrets nor the Moods, and cannot reach Docker', async () => {
    const testReadAsControl = ['setpriv', '--reuid=3001', '--regid=3001', '--clear-groups', 'test', '-r'];
    const paths = ['magenta.yaml', 'secrets', 'settings', 'homes', 'moods'].map((name) => `/opt/magenta/${name}`);
    const results = await Promise.all(
      [...paths, '/var/run/docker.sock'].map((path) => host.run([...testReadAsControl, path])),
    );
    expect(results.map(({ exitCode }) => exitCode)).toEqual([0, 1, 1, 1, 1, 1]);
  });

  test('`doctor` checks each component, and reports the one that fails', async () => {
    await host.createMood('Surgery');
    await host.waitUntilSettled();
    const runDoctor = async () =>
      Object.fromEntries(
        JSON.parse((await host.magenta('doctor', '--json')).stdout).map((finding) => [finding.check, finding]),
      );
    const initialFindings = await runDoctor();
    expect(Object.values(initialFindings).filter(({ status }) => status !== 'ok')).toEqual([]);
    expect(Object.keys(initialFindings)).toEqual(
      expect.arrayContaining(['shared files', 'git trust', 'agent magent', 'ssh', 'chat', 'preview']),
    );

    const runGitConfig = (...args) =>
      host.docker('exec', '-u', '0', 'emergent-re', 'git', 'config', '--system', ...args);
    await runGitConfig('--unset', 'safe.directory');
    onTestFinished(() => runGitConfig('safe.directory', '*'));
    expect((await runDoctor())['git trust']).toMatchObject({
      status: 'failed',
      detail: expect.stringContaining('emergent-re'),
    });
  });

  test('a runner whose key has changed restarts', async () => {
    const getStartTime = () => host.docker('inspect', '--format', '{{.State.StartedAt}}', 'emergent-re');
    const previousStartTime = await getStartTime();
    const path = join(host.layout.getSettingsDirectory('emergent-re'), 'worker.json');
    await host.stop('host');
    const content = JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), key: 'another' });
    writeEntry({ path, content, uid: 2002, mode: 0o400 });
    await expect.poll(getStartTime).not.toBe(previousStartTime);
    host.start('host');
    await host.waitUntilSettled();
  });

  test('a backup is restored over a fresh install, and the agent resumes its session', {
    timeout: 240_000,
  }, async () => {
    const mood = await host.createMood('Memory');
    host.model.script = createStepScript({ tool: 'Bash', input: { command: 'echo carda""mom' } }, 'Done.');
    await mood.ask('@magent run it');
    expect(await host.magenta('backup')).toMatchObject({ exitCode: 0, stderr: '' });

    const { layout } = host;
    await host.stop('control');
    expect((await host.magenta('restore', '--from', '/opt/magenta/backups')).stderr).toContain('magenta-host');
    await host.stop('host');
    for (const path of globSync([`${layout.control}/*`, `${layout.moods}/{*,.*}`, `${layout.homes}/*/.claude`]))
      rmSync(path, { recursive: true });
    writeFileSync(layout.controlKey, 'the key of a fresh install');
    expect(await host.magenta('restore', '--from', '/opt/magenta/backups')).toMatchObject({ exitCode: 0, stderr: '' });
    expect(await listContainerIds()).toBe('');
    host.start('host');
    host.start('control');
    await host.waitUntilSettled();

    host.model.script = () => 'I remember.';
    const turn = await mood.ask('@magent what did it print?');
    expect(turn.reply).toBe('I remember.');
    expect(host.model.requests.at(-1).all).toContain('cardamom');
  });
}
