import { appendFileSync, cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { nodeMajor } from '../support/node-version.ts';
import { createTestRequiring } from '../support/programs.ts';
import { createBareEnvironment, createTempDirectory } from '../support/temp-files.ts';
import { bootMachine, fillNpmCache } from './machine.ts';

const test = createTestRequiring('ansible-playbook', 'ansible-lint');

const runAnsible = (program, args, root) =>
  execa(program, args, {
    cwd: 'ansible',
    env: { ...createBareEnvironment(root), LC_ALL: 'C.UTF-8', PYTHONUNBUFFERED: '1' },
    extendEnv: false,
    input: '',
    all: true,
    reject: false,
  });

test('ansible-lint reports no violation with the production profile', async () => {
  const { all, exitCode } = await runAnsible(
    'ansible-lint',
    ['--offline', '--strict', '--profile=production'],
    createTempDirectory(),
  );
  expect(exitCode, all).toBe(0);
});

/** Copies the built checkout into `root`. A test edits the copy to create another release. */
function copyCheckout(root) {
  const { files } = JSON.parse(readFileSync('package.json', 'utf8'));
  const source = join(root, 'source');
  for (const path of [...files, 'package.json', 'package-lock.json', 'ansible/units']) {
    cpSync(path, join(source, path), { recursive: true });
  }
  symlinkSync(resolve('node_modules'), join(source, 'node_modules'));
  return source;
}

test('the playbook installs, is idempotent, upgrades, and rolls back', {
  timeout: 900_000,
}, async () => {
  const { sh, key, sshOptions } = await bootMachine();
  const root = createTempDirectory();
  const source = copyCheckout(root);
  await fillNpmCache(source);
  const hostVariables = {
    ansible_user: 'root',
    ansible_ssh_common_args: sshOptions,
    ansible_ssh_transfer_method: 'piped',
    magenta_source: source,
    magenta_admin: 'ada',
    magenta_admin_key: key.line,
    magenta_host: { domain: 'hunter.test', tls: 'internal', image: 'base' },
    magenta_health_wait_seconds: 240,
  };
  writeFileSync(join(root, 'inventory.yml'), stringify({ magenta: { hosts: { hunter: hostVariables } } }));
  let output = '';
  async function runPlaybook(expectedExitCode) {
    const subprocess = runAnsible('ansible-playbook', ['-i', join(root, 'inventory.yml'), 'playbook.yml'], root);
    subprocess.stdout.on('data', (text) => {
      output += text;
    });
    const result = await subprocess;
    expect(result.exitCode, result.all).toBe(expectedExitCode);
    return result.all;
  }
  const getCurrentRelease = () => sh('basename "$(readlink /opt/magenta/current)"');
  const readBindMounts = () => sh("docker inspect workbench emergent-magent --format '{{.HostConfig.Binds}}'");
  const readAgentSettings = () => sh('docker exec emergent-magent cat /run/magenta/worker.json');
  const getNodeDirectory = () => sh('realpath /opt/magenta/node');
  const readMessages = () => sh('magenta tail kitchen --no-follow');

  // Debian's package has started its own Caddy, as on a host that serves something else.
  expect(await runPlaybook(2)).toContain('caddy.service is running');
  await sh('systemctl disable --now caddy');

  const installOutput = await runPlaybook(0);
  expect(await sh('ip -br address show magenta0')).toContain('172.30.60.1/24');
  expect(await sh('iptables -S DOCKER-USER | head -n 2')).toMatch(/-d 169\.254\.169\.254\/32 -i magenta0 .*-j REJECT/);
  expect(installOutput).toContain('*.hunter.test.  A');
  expect(installOutput).toContain('magenta login --server https://hunter.test');
  expect(await sh('magenta login')).toContain('https://hunter.test/login#');
  await sh('magenta mood create Kitchen && magenta say kitchen "from before" && magenta person add grace');
  await sh('magenta secret set ANTHROPIC_API_KEY', 'dummy-key-0123456789');
  await expect.poll(readAgentSettings).toContain('dummy-key-0123456789');
  const firstRelease = await getCurrentRelease();
  await sh('systemctl is-active magenta-backup.timer && systemctl start magenta-backup');
  expect(await sh('ls /opt/magenta/backups/backup-*')).toMatch(/homes\.tar.*record\.db/s);

  expect(await runPlaybook(0)).toMatch(/hunter +: ok=\d+ +changed=0 /);

  // The model accepts the request and never responds, so the turn runs until it is stopped.
  await sh(`systemd-run --unit=model /opt/magenta/node/bin/node -e 'http.createServer().listen(2699)'
    sed -i 's|env: {|env: { ANTHROPIC_BASE_URL: "http://172.30.60.1:2699",|' /opt/magenta/magenta.yaml`);
  await expect.poll(readAgentSettings).toContain(':2699');
  await sh('magenta say kitchen "@magent take your time"');
  // The layout that version 0.1.0 installed: `node` is a directory, which the running containers have mounted.
  await sh(`cd /opt/magenta
    cp -a runtimes/node-${nodeMajor} runtimes/node-copy
    rm node
    mv runtimes/node-${nodeMajor} node
    mv runtimes/node-copy runtimes/node-${nodeMajor}
    mkdir runtimes/node-unused`);
  // A failure that precedes the upgrade does not cause a rollback.
  await sh(`sed -i '/^agents:/a\\  - name: nouid' /opt/magenta/magenta.yaml`);
  expect(await sh('magenta doctor 2>&1 || true')).toContain('nouid has no uid');
  appendFileSync(join(source, 'docs/operating.md'), 'A newer release.\n');
  const upgrade = runPlaybook(0);
  await Promise.race([upgrade, expect.poll(() => output, { timeout: 300_000 }).toMatch(/RETRYING.*Let running turns/)]);
  expect(await getCurrentRelease()).toBe(firstRelease);
  expect(await getNodeDirectory()).toBe('/opt/magenta/node');
  await sh('magenta stop kitchen');
  await upgrade;
  const secondRelease = await getCurrentRelease();
  expect(secondRelease).not.toBe(firstRelease);
  expect(await readBindMounts()).toContain(secondRelease);
  expect(await readBindMounts()).not.toContain(firstRelease);
  expect(await readBindMounts()).toContain(`/runtimes/node-${nodeMajor}:`);
  expect(await sh('docker exec emergent-magent /opt/magenta/node/bin/node --version')).toMatch(`v${nodeMajor}.`);
  expect(await sh('ls /opt/magenta/runtimes')).toBe(`node-${nodeMajor}\nnode-unversioned`);
  expect(await sh(`grep -c "from before" /opt/magenta/backups/*-${firstRelease}/record.db`)).not.toBe('0');
  // The model now responds with 400, so that the look for the next post ends and does not block an upgrade.
  await sh(`systemctl stop model
    systemd-run /opt/magenta/node/bin/node -e 'http.createServer((_, answer) => answer.writeHead(400).end()).listen(2699)'`);
  expect(await sh('journalctl | grep -c "Bearer mgt_" || true')).toBe('0');
  await sh('magenta say kitchen "from between"');

  // The failing release also changes the Node in use, so the rollback has to restore the link.
  await sh('ln -sfT runtimes/node-unversioned /opt/magenta/node');
  // This release corrupts the record, and then crashes.
  appendFileSync(
    join(source, 'dist/control/record/migrations.js'),
    `import { rmSync as remove, writeFileSync as write } from 'node:fs';
    if (process.argv.includes('control')) {
      for (const suffix of ['-wal', '-shm']) remove('/opt/magenta/control/record.db' + suffix, { force: true });
      write('/opt/magenta/control/record.db', 'not a database'.repeat(100));
    }`,
  );
  expect(await runPlaybook(2)).toMatch(/is running\s+again,\s+with\s+the\s+record\s+from\s+before/);
  expect(await getCurrentRelease()).toBe(secondRelease);
  expect(await readBindMounts()).toContain(secondRelease);
  expect(await getNodeDirectory()).toBe('/opt/magenta/runtimes/node-unversioned');
  expect(await readBindMounts()).not.toContain(`/runtimes/node-${nodeMajor}:`);
  expect(await readMessages()).toMatch(/from before.*from between/s);
  expect(await sh('cat /opt/magenta/magenta.yaml')).toContain('name: grace');
});
