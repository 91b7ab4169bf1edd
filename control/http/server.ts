import cookie from '@fastify/cookie';
import rateLimit from '@fastify/rate-limit';
import swagger from '@fastify/swagger';
import websocket from '@fastify/websocket';
import Fastify, { type FastifyBaseLogger } from 'fastify';
import { jsonSchemaTransform, validatorCompiler } from 'fastify-type-provider-zod';
import helmet from 'helmet';
import { ErrorResponse } from '../../protocol/api/core.ts';
import { MagentaError } from '../../protocol/errors.ts';
import { maxPacketBytes } from '../../protocol/link/link.ts';
import { version } from '../../protocol/version.ts';
import type { Context } from '../context.ts';
import { sendError, throwRouteNotFound } from './error-handler.ts';
import type { RunningFeature } from './feature.ts';
import { addRequestGuard, type RequestGuardOptions } from './request-guard.ts';
import type { App } from './route.ts';
import { addPageRoutes } from './routes/page.ts';
import { handleSocketError } from './sockets.ts';

const self = ["'self'"];
const none = ["'none'"];

/** Builds the HTTP server. `routes` lists what it serves, as "METHOD /path". */
export async function createServer(
  context: Context,
  extensions: Pick<RunningFeature, 'addInterceptors' | 'addRoutes'>[],
  options: RequestGuardOptions,
): Promise<{ app: App; routes: string[] }> {
  const loggerInstance: FastifyBaseLogger = context.log;
  const app: App = Fastify({
    loggerInstance,
    trustProxy: options.proxied ? (_, hop) => hop === 0 : false,
    exposeHeadRoutes: false,
    forceCloseConnections: true,
    frameworkErrors: sendError,
    routerOptions: { maxParamLength: 1000 },
  });
  app.setValidatorCompiler(validatorCompiler);
  // Responses are type-checked against their schemas at compile time. Runtime validation would double their cost.
  app.setSerializerCompiler(() => (response) => JSON.stringify(response));
  app.setErrorHandler(sendError);
  app.setNotFoundHandler(throwRouteNotFound);

  await app.register(websocket, { options: { maxPayload: maxPacketBytes }, errorHandler: handleSocketError });
  for (const extension of extensions) extension.addInterceptors?.(app);
  await app.register(cookie);
  // @fastify/helmet would recompute these headers for each request.
  const setSecurityHeaders = helmet({
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: self,
        imgSrc: [...self, 'data:', 'blob:'],
        mediaSrc: [...self, 'blob:'],
        objectSrc: none,
        baseUri: none,
        formAction: self,
        frameAncestors: none,
      },
    },
    // With no-referrer, browsers send "Origin: null" on some of a page's own writes.
    referrerPolicy: { policy: 'same-origin' },
    strictTransportSecurity: { includeSubDomains: false },
  });
  app.addHook('onRequest', (request, reply, done) => setSecurityHeaders(request.raw, reply.raw, () => done()));
  await app.register(rateLimit, {
    global: false,
    errorResponseBuilder: (_, { after, ttl }) =>
      new MagentaError('rate_limited', `Too many attempts. Try again in ${after}.`, Math.ceil(ttl / 1000)),
  });
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Magenta', version },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{}, { token: [] }],
    },
    transform: ({ schema, ...route }) =>
      jsonSchemaTransform({
        ...route,
        schema: { ...schema, response: { ...(schema?.response ?? {}), default: ErrorResponse } },
      }),
  });

  const routes: string[] = [];
  app.addHook('onRoute', ({ method, url }) => void routes.push(...[method].flat().map((name) => `${name} ${url}`)));
  // A POST whose fields are all optional needs no body.
  app.addHook('preValidation', async (request) => {
    if (request.method === 'POST') request.body ??= {};
  });
  addRequestGuard(app, context, options);

  for (const extension of extensions) extension.addRoutes?.(app);
  await addPageRoutes(app, context);
  app.get('/api/openapi.json', { config: { access: 'anonymous' }, schema: { hide: true } }, () => app.swagger());
  return { app, routes };
}
