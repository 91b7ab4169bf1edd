import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import { z } from 'zod';
import type { Context } from '../../context.ts';
import { findMood } from '../../moods/moods.ts';
import { throwRouteNotFound } from '../error-handler.ts';
import type { App } from '../route.ts';

const pagePaths = [
  '/moods/',
  '/login',
  '/devices',
  '/status/',
  '/inbox',
  '/search',
  '/usage',
  '/moods/settings/',
  '/social/:agent',
];

export async function addPageRoutes(app: App, { record }: Context): Promise<void> {
  const root = fileURLToPath(new URL('.', import.meta.resolve('#page/index.html')));
  await app.register(fastifyStatic, { root, serve: false, preCompressed: true, suppressWarning: true });
  const options = { config: { access: 'anonymous' }, schema: { hide: true } } as const;
  const buildOptions = <P extends z.ZodType>(params: P) => ({ ...options, schema: { hide: true, params } });

  for (const path of ['/', '/moods']) app.get(path, options, (_, reply) => reply.redirect('/moods/'));
  for (const path of pagePaths) app.get(path, options, (_, reply) => reply.sendFile('index.html'));

  for (const path of ['/moods/:slug', '/moods/:slug/']) {
    app.get(path, buildOptions(z.object({ slug: z.string() })), ({ params, url }, reply) => {
      const canonicalPath = `/moods/${encodeURIComponent(findMood(record.sql, params.slug)?.slug ?? params.slug)}/`;
      return path.endsWith('/') && url.startsWith(canonicalPath)
        ? reply.sendFile('index.html')
        : reply.redirect(canonicalPath);
    });
  }

  // The service worker, the manifest and the icons.
  app.get('/:file', buildOptions(z.object({ file: z.string() })), ({ params: { file } }, reply) =>
    /^\w[\w.-]*\.\w+$/.test(file) ? reply.sendFile(file) : throwRouteNotFound(),
  );

  // Each file name contains a content hash, so it can be cached as immutable.
  app.get('/assets/:file', buildOptions(z.object({ file: z.string().regex(/^\w[\w.-]*$/) })), ({ params }, reply) =>
    reply.sendFile(`assets/${params.file}`, { maxAge: '1y', immutable: true }),
  );
}
