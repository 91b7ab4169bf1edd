import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Agent } from '../../protocol/config/config.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import { extendSandbox } from '../../system/sandbox/sandbox.ts';
import { drivers } from './drivers.ts';
import type { HarnessCheck, LaunchOptions } from './harness.ts';

const checkTimeoutMs = 60_000;

/** Checks that `harness` runs and has credentials, without calling a model. `env` is resolved, as for a turn. */
export async function checkHarness(
  { harness, command, env }: Pick<Agent, 'harness' | 'command' | 'env'>,
  { sandbox, owner }: Pick<LaunchOptions, 'sandbox' | 'owner'> = {},
): Promise<HarnessCheck> {
  const driver = drivers[harness];
  const cwd = await mkdtemp(join(tmpdir(), 'magenta-check-'));
  const abortController = new AbortController();
  try {
    return await driver.checkInstallation(command, {
      cwd,
      env: { ...env, ...(await driver.readLoginVariables?.(owner)) },
      sandbox: sandbox && extendSandbox(sandbox, { writePaths: [cwd] }),
      signal: AbortSignal.any([abortController.signal, AbortSignal.timeout(checkTimeoutMs)]),
    });
  } catch (error) {
    return { status: 'failed', detail: getErrorMessage(error) };
  } finally {
    abortController.abort();
    await rm(cwd, { recursive: true, force: true });
  }
}
