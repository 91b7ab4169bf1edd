import { portsPerMood } from '../../../protocol/limits.ts';
import type { Context } from '../../context.ts';
import { findMood, getMoodByKey, type MoodRow } from '../../moods/moods.ts';

export interface Upstreams {
  /** The keeper's relay, as host:port. */
  previews: string;
  /** The port of code-server on the workbench's loopback interface, behind that relay. */
  codePort: number;
}

export type Site = { kind: 'code'; port: number } | { kind: 'preview'; port: number; mood: MoodRow; slot: number };

/** Resolves the subdomains `<slug><0-9>` and `code`, under `host.domain` or, in embedded mode, under localhost. */
export class SiteResolver {
  /** In embedded mode, the keeper reports the relay's port. */
  upstreams: Partial<Upstreams>;
  readonly #context: Context;
  readonly #getOwnUrl: () => string;
  readonly #isHosted: boolean;

  constructor(context: Context, getOwnUrl: () => string, upstreams: Upstreams | undefined) {
    this.#context = context;
    this.#getOwnUrl = getOwnUrl;
    this.#isHosted = upstreams !== undefined;
    this.upstreams = { ...upstreams };
  }

  setRelayPort(port: number): void {
    if (!this.#isHosted) this.upstreams.previews = `127.0.0.1:${port}`;
  }

  /** Returns the origin at which people sign in. */
  getChatOrigin(): string {
    return (this.#isHosted && this.#context.config().url) || this.#getOwnUrl();
  }

  buildOrigin(label: string): string {
    const { protocol, port } = new URL(this.getChatOrigin());
    return `${protocol}//${label}.${this.#getDomain()}${port && `:${port}`}`;
  }

  buildPreviewUrl(mood: MoodRow, slot: number): string {
    return `${this.buildOrigin(`${getMoodByKey(this.#context.record.sql, mood.root).slug}${slot}`)}/`;
  }

  findCodeServerUrl(): string | undefined {
    return this.upstreams.codePort ? `${this.buildOrigin('code')}/` : undefined;
  }

  /** Returns the first label of `host`, if `host` is a direct subdomain of the server's domain. */
  parseHostLabel(host: string): string | undefined {
    const [, label, domain] = /^([a-z0-9-]+)\.([^:]+)(?::\d+)?$/.exec(host.toLowerCase()) ?? [];
    return domain === this.#getDomain() ? label : undefined;
  }

  /** Resolves `label` to a site. A Mood's former slugs also match. */
  findSite(label: string | undefined): Site | undefined {
    if (label === 'code') return this.upstreams.codePort ? { kind: 'code', port: this.upstreams.codePort } : undefined;
    const slot = Number(label?.at(-1));
    const mood = label && slot < portsPerMood ? findMood(this.#context.record.sql, label.slice(0, -1)) : undefined;
    return mood && { kind: 'preview', port: mood.firstPort + slot, mood, slot };
  }

  #getDomain(): string {
    return (this.#isHosted && this.#context.config().host?.domain) || 'localhost';
  }
}
