import { join } from 'node:path';
import { startBareControl } from '../support/control.ts';
import { runCommand } from '../support/magenta.ts';
import { createBareEnvironment, writeFiles } from '../support/temp-files.ts';

/** Starts control with one Mood. `run` runs the CLI as ada, or as another person with `getTokenEnv`. */
export async function startCliFixture(configOverrides) {
  const bare = await startBareControl(configOverrides);
  const env = { ...createBareEnvironment(bare.root), MAGENTA_SERVER: bare.url, MAGENTA_TOKEN: bare.owner.token };
  return {
    bare,
    env,
    mood: await bare.createMood(),
    run: (args, extraEnv, options) => runCommand(args, { ...env, ...extraEnv }, options),
    getTokenEnv: async (name) => ({ MAGENTA_TOKEN: (await bare.signInAs(name)).token }),
    writeFile(name, content) {
      writeFiles(bare.root, { [name]: content });
      return join(bare.root, name);
    },
  };
}
