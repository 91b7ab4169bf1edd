// How a route is declared. Control's validation, the OpenAPI document and the client's types all derive from this.
import { z } from 'zod';
import type { Action } from '../permissions.ts';

export type HttpMethod = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export interface RouteDeclaration {
  access: Action;
  summary: string;
  /** Needed only if a path parameter is not a plain string. It then lists every parameter of the path. */
  params?: z.ZodObject;
  query?: z.ZodObject;
  /** The schema of a JSON body, or `binary` for a file. */
  body?: z.ZodType | 'binary';
  /** The schema of a JSON response. Absent for a WebSocket, a redirect or another format. */
  response?: z.ZodType;
  /** Defaults to 1 MiB. */
  maxBodyBytes?: number;
  /** A rate limit for each client address. */
  requestsPerMinute?: number;
}

/** Maps a method and a path, such as `GET /api/moods/:slug`, to a declaration. */
export type RouteTable = Record<`${HttpMethod} /${string}`, RouteDeclaration>;

/** The names of the `:parameters` in `Path`. */
export type PathParameterName<Path extends string> = Path extends `${string}/:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | PathParameterName<`/${Tail}`>
    : Rest
  : never;

export const EmptyResponse = z.object({});
