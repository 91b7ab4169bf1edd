import { execa } from 'execa';
import { expect, test } from 'vitest';
import { routes } from '../../protocol/routes/routes.ts';
import { startBareControl } from '../support/control.ts';
import { sendRequest } from '../support/http.ts';

test('the OpenAPI document has exactly the routes of the table', async () => {
  const { paths } = (await sendRequest((await startBareControl()).url, 'GET', '/api/openapi.json')).json;
  const documentedKeys = Object.entries(paths).flatMap(([path, operations]) =>
    Object.keys(operations).map((method) => `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ':$1')}`),
  );
  expect(documentedKeys.sort()).toEqual(Object.keys(routes).sort());
});

test('the client escapes a path parameter, so that it cannot select another route', async () => {
  const { owner } = await startBareControl();
  const { slug } = await owner.createMood('Kitchen');
  const getMood = (value) => owner.request('GET /api/moods/:slug', { params: { slug: value } });
  expect(await getMood(slug)).toMatchObject({ title: 'Kitchen' });
  await expect(getMood(`${slug}/events`)).rejects.toMatchObject({ code: 'not_found' });
});

test('the client, the permission rules and the wording of events load no package', async () => {
  const urls = ['client/client', 'client/live', 'client/social', 'permissions', 'text/system-events'].map(
    (name) => new URL(`../../protocol/${name}.ts`, import.meta.url),
  );
  const script = `
    process.getBuiltinModule('node:module').registerHooks({ load: (url, context, next) => (console.log(url), next(url, context)) });
    for (const url of ${JSON.stringify(urls)}) await import(url);`;
  const { stdout } = await execa(process.execPath, ['--input-type=module', '-e', script]);
  expect(stdout).toContain('protocol/client/request.ts');
  expect(stdout).not.toContain('node_modules');
});
