import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { FastifyBaseLogger, FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import type { PathParameterName, RouteDeclaration } from '../../protocol/routes/declaration.ts';
import { type RouteKey, type Routes, routes } from '../../protocol/routes/routes.ts';
import type { Caller } from '../access/callers.ts';
import type { Action } from '../access/permissions.ts';

export type App = FastifyInstance<Server, IncomingMessage, ServerResponse, FastifyBaseLogger, ZodTypeProvider>;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Required: registering a route without it throws. */
    access?: Action;
  }
  interface FastifyRequest {
    caller: Caller;
    /** The server origin that the request's Host header matched. */
    origin: string;
    /** Whether the server is behind Caddy. */
    proxied: boolean;
    /** Authenticates the request again, for a socket that outlives it. */
    identify(): Caller;
  }
}

/** The parsed value of the schema `Part` of a route, or `Fallback` if the route has no such schema. */
type Parsed<Key extends RouteKey, Part extends keyof RouteDeclaration, Fallback = unknown> =
  Routes[Key] extends Record<Part, infer Schema extends z.ZodType> ? z.output<Schema> : Fallback;

export type RouteRequest<Key extends RouteKey> = FastifyRequest<{
  Params: Parsed<Key, 'params', Record<PathParameterName<Key>, string>>;
  Querystring: Parsed<Key, 'query'>;
  Body: Parsed<Key, 'body'>;
}>;

type RouteHandler<Key extends RouteKey> = (
  request: RouteRequest<Key>,
  reply: FastifyReply,
) => Parsed<Key, 'response'> | Promise<Parsed<Key, 'response'>>;

/** The result of a route whose response is `EmptyResponse`. */
export const createEmptyResponse = () => ({});

/** Converts the declaration of `key`, such as `GET /api/moods/:slug`, to Fastify's route options. */
export function buildRouteOptions(key: string, declaration: RouteDeclaration) {
  const [method = '', url = ''] = key.split(' ');
  const { access, summary, query, body, response, maxBodyBytes, requestsPerMinute } = declaration;
  const parameters = [...url.matchAll(/:(\w+)/g)].map(([, name]) => [name, z.string()]);
  const params = { ...Object.fromEntries(parameters), ...declaration.params?.shape };
  return {
    method,
    url,
    bodyLimit: maxBodyBytes,
    config: { access, ...(requestsPerMinute && { rateLimit: { max: requestsPerMinute, timeWindow: 60_000 } }) },
    schema: {
      summary,
      ...(parameters.length > 0 && { params: z.object(params) }),
      ...(query && { querystring: query }),
      ...(body && body !== 'binary' && { body }),
      ...(response && { response: { 200: response } }),
    },
  };
}

/** Registers `handler` for the route that the table in protocol/routes/ declares as `key`. */
export function addRoute<Key extends RouteKey>(app: FastifyInstance, key: Key, handler: RouteHandler<Key>): void {
  app.route({
    ...buildRouteOptions(key, routes[key]),
    // Fastify has validated the request against the schemas from which `RouteRequest` derives.
    handler: (request, reply) => handler(request as RouteRequest<Key>, reply),
  });
}
