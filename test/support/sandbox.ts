import { mkdirSync } from 'node:fs';
import { buildConfinement } from '../../cli/embedded/sandboxes.ts';
import { resolveHome } from '../../cli/home.ts';
import { detectSandbox } from '../../system/sandbox/detect.ts';
import { createBareEnvironment } from './temp-files.ts';

/** Builds the keeper's confinement as `magenta up` does, for a home at `root`. HOME is from `createBareEnvironment`. */
export async function confineKeeper(root) {
  const env = createBareEnvironment(root);
  const home = resolveHome(root);
  mkdirSync(home.moods, { recursive: true });
  return buildConfinement(home, { sandbox: true }, await detectSandbox(root), env.HOME, env);
}
