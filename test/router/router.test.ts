import { execa } from 'execa';
import { expect, test } from 'vitest';
import { SlugDestination } from '../../protocol/link/host.ts';
import { suggestSlugs } from '../../router/suggestions.ts';
import { runCommand } from '../support/magenta.ts';
import { createTestRequiring } from '../support/programs.ts';
import { createBareEnvironment, createTempDirectory, writeFiles } from '../support/temp-files.ts';

test('a slug is suggested for a typo or a substring, and not for an unrelated word', () => {
  const slugs = ['chartifacts', 'chartifacts.legend', 'docs-tests-qa', 'uploads-and-embeds'];
  expect(suggestSlugs('Chartifcats', slugs)).toEqual(['chartifacts']);
  expect(suggestSlugs('uploads', slugs)).toEqual(['uploads-and-embeds']);
  expect(suggestSlugs('kitchen', slugs)).toEqual([]);
});

test('control cannot give the router a directory outside the Moods, or a second line', () => {
  const validDestination = {
    slug: 'kitchen.sink',
    directory: 'kitchen/threads/sink',
    root: 'kitchen',
    firstPort: 10_000,
  };
  expect(SlugDestination.safeParse(validDestination).success).toBe(true);
  for (const invalidValue of ['../etc', '/etc', 'kitchen/threads/..', 'kitchen\nother', 'a b', '-rf']) {
    for (const field of ['slug', 'directory', 'root']) {
      expect(
        SlugDestination.safeParse({ ...validDestination, [field]: invalidValue }).success,
        `${field} ${invalidValue}`,
      ).toBe(false);
    }
  }
});

createTestRequiring('ssh')(
  "`ssh-config` covers the router's login, and does not affect the host's own sshd",
  async () => {
    const root = createTempDirectory();
    const env = createBareEnvironment(root);
    writeFiles(root, { config: (await runCommand(['ssh-config', 'https://hunter.example.org/moods/'], env)).stdout });
    const resolveSshSettings = async (login) =>
      (await execa('ssh', ['-G', '-F', 'config', login], { cwd: root, lines: true })).stdout;
    expect(await resolveSshSettings('sshrouter@hunter')).toEqual(
      expect.arrayContaining(['hostname hunter.example.org', 'port 2240', 'requesttty true']),
    );
    expect(await resolveSshSettings('root@hunter')).toEqual(expect.arrayContaining(['port 22', 'requesttty auto']));
  },
);

test('`ssh-config` rejects a name with a space', async () => {
  const env = createBareEnvironment(createTempDirectory());
  expect((await runCommand(['ssh-config', 'hunter.example.org', '--name', 'a b'], env)).stderr).toContain('one word');
});
