import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { markerVariable } from '../../system/process-tree.ts';

test('every marked process is found, also where there are more processes than descriptors', async () => {
  const mark = randomUUID();
  const shell = spawn('sh', ['-c', 'for each in $(seq 99); do sleep 600 & done; echo started; wait'], {
    env: { PATH: process.env.PATH, [markerVariable]: mark },
    detached: true,
  });
  onTestFinished(() => void process.kill(-shell.pid, 'SIGKILL'));
  await once(shell.stdout, 'data');

  const module = new URL('../../system/process-tree.ts', import.meta.url);
  const count = `import('${module}').then(({ findProcessTree }) => findProcessTree('${mark}')).then(({ length }) => console.log(length))`;
  const limited = ['-c', 'ulimit -n 80 && exec "$@"', 'sh', process.execPath, '-e', count];
  expect((await execa('sh', limited, { env: { NO_COLOR: '1' } })).stdout).toBe('100');
});
