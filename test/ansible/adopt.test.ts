// `magenta adopt` and the uids of homes require root and a Docker engine, so these tests use the playbook's machine.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCommand } from '../support/magenta.ts';
import { createBareEnvironment, createTempDirectory, writeFiles } from '../support/temp-files.ts';
import { bootMachine } from './machine.ts';

const setupScript = `
  mkdir -p /work/site/.git /work/threads /home/old/.claude/projects /home/old/bin /cache
  cd /work
  echo secret >site/.env && chmod 600 site/.env && echo theirs >notes && ln -s /etc/passwd link
  echo odd >"$(printf 'caf\\351')" && cp /bin/true setuid && chmod u+s setuid && mknod device c 1 3
  cd /home/old
  echo old >.claude/settings.json && echo session >.claude/projects/one.jsonl && echo tool >bin/tool`;

test('adopt copies directories and homes, overwrites nothing, and stops a container only after a verified copy', {
  timeout: 240_000,
}, async () => {
  const { sh, dockerHost } = await bootMachine();
  const home = createTempDirectory();
  const resolvePath = (path) => join(home, path);
  const readText = (path) => fs.readFileSync(resolvePath(path), 'utf8').trim();
  writeFiles(home, {
    'magenta.yaml': 'host: { domain: hunter.test }\nagents: [{ name: teal, uid: 2001 }]',
    'moods/kitchen/notes': 'ours',
    'homes/emergent-teal/.claude/settings.json': 'new',
    'elsewhere/kept': '',
    // A tar wrapper that corrupts the copy before it is verified, as a failing disk would.
    'failing/tar': '#!/bin/sh\n/usr/bin/tar "$@" || exit\nfor last; do :; done\necho changed >"$last/notes"',
  });
  fs.chmodSync(resolvePath('failing/tar'), 0o755);
  fs.chownSync(resolvePath('homes/emergent-teal'), 2001, 3000);
  fs.symlinkSync(resolvePath('elsewhere'), resolvePath('homes/emergent-teal/bin'));
  fs.symlinkSync(resolvePath('elsewhere'), resolvePath('moods/escape'));
  const env = { ...createBareEnvironment(home), MAGENTA_HOME: home, DOCKER_HOST: dockerHost };
  const runMagenta = (commandLine, extraEnv = {}) => runCommand(commandLine.split(' '), { ...env, ...extraEnv });
  const getContainerState = (name) =>
    sh(`docker inspect ${name} --format '{{.State.Status}} {{.HostConfig.RestartPolicy.Name}}'`);
  await sh('docker run -d --init --name old --restart always --tmpfs /cache base sleep infinity');
  await sh('docker exec -i old sh -e', setupScript);

  for (const [commandLine, message, extraEnv] of [
    ['adopt old /work --mood escape', 'No Mood has the directory'],
    ['adopt lost /work --mood kitchen', 'There is no container lost'],
    ['adopt old /wrok --mood kitchen', 'has no directory /wrok'],
    ['adopt old /cache --mood kitchen', 'is a tmpfs'],
    ['adopt old /work --mood kitchen', 'notes: Size differs', { PATH: `${resolvePath('failing')}:${env.PATH}` }],
  ]) {
    expect(await runMagenta(commandLine, extraEnv)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(message),
    });
  }
  expect([await getContainerState('old'), fs.readdirSync(resolvePath('moods/kitchen'))]).toEqual([
    'running always',
    ['notes'],
  ]);

  expect(await runMagenta('adopt old /work --mood kitchen')).toMatchObject({ stderr: '', exitCode: 0 });
  expect(await getContainerState('old')).toBe('exited unless-stopped');
  const expectedNames = ['café', 'link', 'notes', 'notes.adopted', 'setuid', 'site', 'threads.adopted'];
  expect(fs.readdirSync(resolvePath('moods/kitchen'), 'latin1').sort()).toEqual(expectedNames);
  expect(['notes', 'notes.adopted', 'site/.env'].map((path) => readText(`moods/kitchen/${path}`))).toEqual([
    'ours',
    'theirs',
    'secret',
  ]);
  expect(fs.statSync(resolvePath('moods/kitchen/site/.env'))).toMatchObject({ uid: 3002, gid: 3000, mode: 0o100660 });
  expect(fs.statSync(resolvePath('moods/kitchen/setuid')).mode).toBe(0o100775);
  expect(fs.readlinkSync(resolvePath('moods/kitchen/link'))).toBe('/etc/passwd');

  expect((await runMagenta('adopt old /work/site --mood kitchen')).stdout).toContain('the copy is site.adopted');
  expect((await runMagenta('adopt old /home/old --agent teal')).stdout).toContain('.claude/settings.json.adopted');
  const homePaths = ['.claude/settings.json', '.claude/projects/one.jsonl', 'bin.adopted/tool'];
  expect(homePaths.map((path) => readText(`homes/emergent-teal/${path}`))).toEqual(['new', 'session', 'tool']);
  expect(fs.statSync(resolvePath('homes/emergent-teal/.claude/projects/one.jsonl')).uid).toBe(2001);
  expect(fs.readdirSync(resolvePath('elsewhere'))).toEqual(['kept']);

  await sh('docker run -d --init --rm --name fleeting base sleep infinity');
  expect((await runMagenta('adopt fleeting /etc/apt --mood kitchen')).stdout).toContain('stopping it would delete it');
  expect(await getContainerState('fleeting')).toMatch(/^running/);
  expect(fs.globSync(resolvePath('adopting-*'))).toEqual([]);

  await runMagenta('agent remove teal');
  expect((await runMagenta('agent add rust')).stdout).toContain('uid 2002');
  expect((await runMagenta('agent add teal')).stdout).toContain('uid 2001');
});
