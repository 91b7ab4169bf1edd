// A Debian machine for the playbook: systemd-nspawn boots the root file system that .ci/ansible built, with systemd,
// Docker and sshd. Its network is isolated, and its writes are discarded when the test ends.
import { hash, randomUUID } from 'node:crypto';
import { cpSync, existsSync, globSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { getBaseSystem } from '../support/host-cache.ts';
import { nodeMajor } from '../support/node-version.ts';
import { createSshKey } from '../support/people.ts';
import { requirePrograms } from '../support/programs.ts';
import { createTempDirectory, writeFiles } from '../support/temp-files.ts';

const baseRoot = `/var/cache/magenta-test/machine-node-${nodeMajor}`;
const npmCache = '/var/cache/magenta-test/npm';

/** Creates a child cgroup in each hierarchy, so that the machine's systemd and Docker manage nothing outside it. */
function createCgroups() {
  const name = `magenta-test-${randomUUID()}`;
  const isHybrid = existsSync('/sys/fs/cgroup/unified');
  const lines = readFileSync('/proc/self/cgroup', 'utf8').trim().split('\n');
  return lines.map((line) => {
    const [, controllers, path] = line.split(':');
    const parent = join('/sys/fs/cgroup', controllers.replace('name=', '') || (isHybrid ? 'unified' : ''), path);
    const cgroupPath = join(parent, name);
    mkdirSync(cgroupPath);
    onTestFinished(() => {
      for (const group of globSync(`${cgroupPath}/**/`).sort((a, b) => b.length - a.length)) rmdirSync(group);
    });
    for (const file of controllers === 'cpuset' ? ['cpuset.cpus', 'cpuset.mems'] : []) {
      writeFileSync(join(cgroupPath, file), readFileSync(join(parent, file)));
    }
    return cgroupPath;
  });
}

const bootScript = `
  set -e
  for group in $CGROUPS; do echo $$ >"$group/cgroup.procs"; done
  mount -t tmpfs tmpfs /run
  mount -t overlay overlay -o "lowerdir=$PRISTINE,upperdir=upper,workdir=work,volatile" root
  exec systemd-nspawn --quiet --boot --register=no --keep-unit --console=pipe --directory=root "$@"`;

export async function bootMachine() {
  requirePrograms('systemd-nspawn', 'nsenter', 'ssh');
  if (process.getuid() !== 0 || !existsSync(`${baseRoot}/.complete`))
    requirePrograms('root and what .ci/ansible installs');
  const directory = createTempDirectory();
  const key = await createSshKey(directory, 'ada');
  mkdirSync(`${npmCache}/_cacache`, { recursive: true });
  for (const name of ['work', 'root', 'docker']) mkdirSync(join(directory, name));
  writeFiles(join(directory, 'upper'), { 'root/.ssh/authorized_keys': key.line, 'root/.npmrc': 'offline=true' });

  const options = [
    ...['--machine=hunter', '--private-network', '--resolv-conf=off', '--link-journal=no'],
    ...['--system-call-filter=@keyring bpf', `--bind=${directory}/docker:/var/lib/docker`],
    ...[`--bind=${npmCache}/_cacache:/root/.npm/_cacache`, `--bind-ro=${await getBaseSystem()}:/mnt/base.tar`],
  ];
  const nspawn = execa('unshare', ['--mount', '--propagation=private', 'sh', '-c', bootScript, 'sh', ...options], {
    cwd: directory,
    env: { CGROUPS: createCgroups().join(' '), PRISTINE: baseRoot },
    stdin: 'ignore',
    reject: false,
  });
  // nspawn has other children before it starts systemd.
  const findInitPid = () =>
    readFileSync(`/proc/${nspawn.pid}/task/${nspawn.pid}/children`, 'utf8')
      .match(/\d+/g)
      ?.find((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'systemd\n');
  onTestFinished(async () => {
    // Killing the init process of a PID namespace kills every process in it.
    if (nspawn.nodeChildProcess.exitCode === null) process.kill(Number(findInitPid() ?? nspawn.pid), 'SIGKILL');
    await nspawn;
  });
  await expect
    .poll(findInitPid)
    .toBeDefined()
    .catch(async (error) => {
      nspawn.kill();
      throw new Error(`The machine did not boot: ${(await nspawn).stderr}`, { cause: error });
    });
  const initPid = findInitPid();

  /** Runs `script` as the machine's root, and resolves with its stdout. */
  const sh = async (script, input = '') => {
    const env = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin', HOME: '/root' };
    return (await execa('nsenter', ['-t', initPid, '-a', 'sh', '-ec', script], { env, extendEnv: false, input }))
      .stdout;
  };
  await expect.poll(() => sh('systemctl is-active docker ssh | sort -u')).toBe('active');
  // nspawn mounts the controllers of cgroup v1 read-only. In the machine's namespace they are only its own cgroups.
  await sh('for mount in $(findmnt -nl -t cgroup -o TARGET); do mount -o remount,bind,rw "$mount"; done');
  await sh('docker import /mnt/base.tar base');

  return {
    sh,
    key,
    dockerHost: `unix:///proc/${initPid}/root/run/docker.sock`,
    /** Options for ssh that connect to the machine's sshd, and ignore the local user's SSH config. */
    sshOptions: [
      `-F none -i ${key.file} -o IdentitiesOnly=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null`,
      `-o "ProxyCommand=nsenter -t ${initPid} -a /usr/sbin/sshd -i"`,
    ].join(' '),
  };
}

/** Adds the packages of the lock file in `source` to the machine's npm cache, once per lock file hash. */
export async function fillNpmCache(source) {
  const markerFile = join(npmCache, hash('sha256', readFileSync(join(source, 'package-lock.json'))));
  if (existsSync(markerFile)) return;
  const cwd = createTempDirectory();
  for (const file of ['package.json', 'package-lock.json']) cpSync(join(source, file), join(cwd, file));
  const options = ['--omit=dev', '--ignore-scripts', '--no-audit', '--prefer-offline', `--cache=${npmCache}`];
  await execa('npm', ['ci', ...options], {
    cwd,
    env: { PATH: `${baseRoot}/opt/magenta/runtimes/node-${nodeMajor}/bin:${process.env.PATH}` },
  });
  writeFileSync(markerFile, '');
}
