// Wiki sign-in, page titles, and the routes of the MediaWiki extension. A rate-limited route may send a request to the wiki.

import { z } from 'zod';
import { MissingPages, TitleBatch, TitleList } from '../api/chat.ts';
import { DeployLog, DeployLogResult, Listing, ListingQuery } from '../api/wiki-extension.ts';
import type { RouteTable } from './declaration.ts';

export const wikiRoutes = {
  'GET /api/login/wiki': {
    access: 'anonymous',
    summary: 'Send a browser to the wiki to sign in',
    query: z.object({ to: z.string().optional() }),
    requestsPerMinute: 60,
  },
  'GET /api/login/wiki/callback': {
    access: 'anonymous',
    summary: 'Where the wiki sends a browser back to',
    query: z.object({ code: z.string(), state: z.string(), error: z.string() }).partial(),
    requestsPerMinute: 60,
  },
  'GET /api/titles': {
    access: 'read',
    summary: "Complete a wiki page's title",
    query: z.object({ q: z.string().max(255).default('') }),
    response: TitleList,
    requestsPerMinute: 600,
  },
  'POST /api/titles/missing': {
    access: 'read',
    summary: 'Find which of some wiki pages do not exist',
    body: TitleBatch,
    response: MissingPages,
    requestsPerMinute: 600,
  },
  'GET /api/wiki/messages': {
    access: 'embed',
    summary: 'List or count messages for a wiki page, newest first',
    query: ListingQuery,
    response: Listing,
  },
  'POST /api/wiki/deploy-logs': {
    access: 'run_code',
    summary: "Keep a deploy's log on a new page of the wiki",
    body: DeployLog,
    response: DeployLogResult,
  },
} as const satisfies RouteTable;
