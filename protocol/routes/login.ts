// Signing in, and devices.

import { z } from 'zod';
import {
  Challenge,
  ChallengeRequest,
  DeviceList,
  LinkCode,
  LinkOwner,
  LoginGrant,
  LoginPurpose,
  SignedChallenge,
  Viewer,
} from '../api/core.ts';
import { EmptyResponse, type RouteTable } from './declaration.ts';

export const loginRoutes = {
  'POST /api/login/challenge': {
    access: 'anonymous',
    summary: 'Get a challenge to sign',
    body: ChallengeRequest,
    response: Challenge,
    requestsPerMinute: 120,
  },
  'POST /api/login/signature': {
    access: 'anonymous',
    summary: 'Trade a signed challenge for a link or a token',
    body: SignedChallenge,
    response: LoginGrant,
    requestsPerMinute: 120,
  },
  'POST /api/login/local': {
    access: 'sign_in_locally',
    summary: "Get a link or a token as the server's own account",
    body: z.object({ purpose: LoginPurpose }),
    response: LoginGrant,
  },
  'POST /api/login/peek': {
    access: 'anonymous',
    summary: 'See whom a link signs in',
    body: LinkCode,
    response: LinkOwner,
    requestsPerMinute: 120,
  },
  'POST /api/login/confirm': {
    access: 'anonymous',
    summary: 'Spend a link, and get a cookie',
    body: LinkCode,
    response: LinkOwner,
    requestsPerMinute: 120,
  },
  'GET /api/me': {
    access: 'anonymous',
    summary: 'Who you are',
    response: Viewer,
  },
  'GET /api/devices': {
    access: 'edit_own',
    summary: 'List your devices',
    response: DeviceList,
  },
  'POST /api/devices': {
    access: 'manage',
    summary: 'Get an append-only token, good for 12 hours',
    response: z.object({ token: z.string(), device: z.string() }),
  },
  'POST /api/logout': {
    access: 'post',
    summary: 'Sign the calling device out',
    response: EmptyResponse,
  },
  'DELETE /api/devices/:id': {
    access: 'edit_own',
    summary: 'Sign one of your devices out',
    response: EmptyResponse,
  },
} as const satisfies RouteTable;
