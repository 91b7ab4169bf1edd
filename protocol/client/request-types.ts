// The argument and result types of a request, derived from the route declarations. This file has no run-time code.
import type { z } from 'zod';
import type { PluginRoute } from '../plugin/plugin.ts';
import type { PathParameterName } from '../routes/declaration.ts';
import type { Routes } from '../routes/routes.ts';
import type { socialRoutes } from '../social/api.ts';
import type { memoryRoutes } from '../social/memory-api.ts';

/** A plug-in's routes in the shape of the route table. */
type PluginRouteTable<Plugin extends string, Route extends PluginRoute> = {
  [Each in Route as `${Each['method']} /api/${Plugin}/:agent${Each['path']}`]: {
    response: Each['response'];
  } & (Each extends { input: infer Input } ? Record<Each['method'] extends 'GET' ? 'query' : 'body', Input> : unknown);
};

type SocialRoutes = typeof socialRoutes & typeof memoryRoutes;
type ClientRoutes = Routes & PluginRouteTable<'social', SocialRoutes[keyof SocialRoutes]>;

/** A method and a path, such as `GET /api/moods/:slug`. */
export type RequestKey = keyof ClientRoutes;

/** A parameter that the server parses into a number or a boolean is given as one. Any other is given as a string. */
type QueryValues<Input, Output> = {
  [Name in keyof Input]: Name extends keyof Output
    ? NonNullable<Output[Name]> extends number | boolean
      ? Output[Name]
      : string
    : never;
};

export type RequestQuery<Key extends RequestKey> = ClientRoutes[Key] extends { query: infer Schema extends z.ZodType }
  ? QueryValues<z.input<Schema>, z.output<Schema>>
  : undefined;

export type RequestBody<Key extends RequestKey> = ClientRoutes[Key] extends { body: infer Schema }
  ? Schema extends z.ZodType
    ? z.input<Schema>
    : Blob
  : undefined;

export type ResponseBody<Key extends RequestKey> = ClientRoutes[Key] extends {
  response: infer Schema extends z.ZodType;
}
  ? z.output<Schema>
  : never;

/** `{ [Name]: Value }`, which is optional if `Value` has no required property. */
type RequestPart<Name extends string, Value> = undefined extends Value
  ? { [Key in Name]?: undefined }
  : Record<never, never> extends Value
    ? { [Key in Name]?: Value }
    : { [Key in Name]: Value };

type RequestOptions<Key extends RequestKey> = RequestPart<'params', Record<PathParameterName<Key>, string | number>> &
  RequestPart<'query', RequestQuery<Key>> &
  RequestPart<'body', RequestBody<Key>>;

/** The arguments after the key. `options` may be omitted if the route requires none of its parts. */
export type RequestArguments<Key extends RequestKey> =
  Record<never, never> extends RequestOptions<Key> ? [options?: RequestOptions<Key>] : [options: RequestOptions<Key>];
