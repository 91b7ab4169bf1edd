// The HTTP client for user-supplied URLs. Unless `allowPrivate` is set, it connects only to public addresses.
import { type LookupAddress, lookup } from 'node:dns';
import type { LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { Agent } from 'undici';
import { MagentaError } from '../protocol/errors.ts';
import type { HttpClient } from '../protocol/plugin/http-client.ts';

const timeoutMs = 20_000;
const maxResponseBytes = 8 * 1024 * 1024;

export const isPublicAddress = (address: string): boolean => ipaddr.process(address).range() === 'unicast';

const createPrivateAddressError = (host: string) => new MagentaError('forbidden', `${host} is not a public address.`);

/** Validates the resolved addresses at connection time, which prevents DNS rebinding. */
const lookupPublicAddress: LookupFunction = (host, options, callback) =>
  lookup(host, { ...options, all: true }, (error, addresses: LookupAddress[]) => {
    if (error || !addresses.every(({ address }) => isPublicAddress(address)))
      callback(error ?? createPrivateAddressError(host), []);
    else callback(null, addresses);
  });

/**
 * Throws if the host of `url` is a non-public IP address or a local name. `lookupPublicAddress` checks all other names.
 */
export function requirePublicUrl(url: string): void {
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '');
  if (ipaddr.isValid(host) ? !isPublicAddress(host) : /(^|\.)localhost\.?$|^[^.]+\.?$/.test(host))
    throw createPrivateAddressError(host);
}

const agents = new Map<boolean, Agent>();

export const sendOutboundRequest: HttpClient = async (url, { allowPrivate = false, ...options } = {}) => {
  if (!allowPrivate) requirePublicUrl(url);
  const { Agent, request } = await import('undici');
  const connect = allowPrivate ? {} : { lookup: lookupPublicAddress, autoSelectFamily: true };
  const dispatcher = agents.get(allowPrivate) ?? new Agent({ connect, maxResponseSize: maxResponseBytes });
  agents.set(allowPrivate, dispatcher);
  const { statusCode, headers, body } = await request(url, {
    ...options,
    dispatcher,
    signal: AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(options.signal ? [options.signal] : [])]),
  });
  return { status: statusCode, headers, text: await body.text() };
};
