import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { readLoadedConfig } from '../../caddy/admin.ts';
import { buildCaddyConfig } from '../../caddy/config.ts';
import { HostConfig } from '../../protocol/config/host.ts';
import { createTestRequiring } from '../support/programs.ts';
import { createBareEnvironment, createTempDirectory, writeFiles } from '../support/temp-files.ts';

const test = createTestRequiring('caddy');

// test/host uses the internal CA. A test cannot request a certificate from a public one.
test('Caddy accepts the configuration for public certificates', async () => {
  const root = createTempDirectory();
  const host = HostConfig.parse({ domain: 'Hunter.Example.org', email: 'ada@example.org' });
  const config = buildCaddyConfig(host, { control: '172.30.60.1:2600', adminSocket: join(root, 'admin.sock') });
  writeFiles(root, { 'caddy.json': JSON.stringify(config) });
  const options = { cwd: root, env: createBareEnvironment(root), extendEnv: false };
  expect((await execa('caddy', ['validate', '--config', 'caddy.json'], options)).stdout).toBe('Valid configuration');
});

test('the error for an unreachable Caddy names its service', async () => {
  await expect(readLoadedConfig(join(createTempDirectory(), 'admin.sock'))).rejects.toThrow(
    /Caddy does not answer.*systemctl status/,
  );
});
