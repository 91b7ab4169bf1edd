// The calls between control and the host worker. The full state is sent on each change and each connection. The host
// worker runs as root, so no input may name a command, or a path outside the Moods' directory.
import { hash } from 'node:crypto';
import { z } from 'zod';
import { HostReport } from '../api/status.ts';
import { getKeyIdentity, MemberName } from '../config/config.ts';
import { Slug } from '../work/work.ts';
import { defineCall } from './link.ts';

const AnySlug = z.string().regex(/^[a-z0-9][a-z0-9.-]*$/);

/** The directory that a slug resolves to. A Mood has one entry for its current slug, and one for each former slug. */
export const SlugDestination = z.object({
  slug: AnySlug,
  /** Relative to the Moods' directory. */
  directory: z.string().regex(/^[a-z0-9][a-z0-9.-]*(\/threads\/[a-z0-9][a-z0-9.-]*)?$/),
  /** The current slug of its root Mood, which names the previews. */
  root: Slug,
  firstPort: z.number().int().min(1).max(65_526).nullish(),
});
export type SlugDestination = z.infer<typeof SlugDestination>;

/** Identifies the SSH key of an authorized_keys `line` in a workbench token. */
export const fingerprintKey = (line: string): string => hash('sha256', getKeyIdentity(line), 'base64url').slice(0, 22);

/** A workbench token is valid only with the current `generation` of its `key`, which is a fingerprint. */
export const KeyGeneration = z.object({
  person: MemberName,
  key: z.string().max(64),
  generation: z.number().int().min(0),
});
export type KeyGeneration = z.infer<typeof KeyGeneration>;

/** `banned` people lose their SSH sessions and get no new ones. A key that is not in `generations` has generation 0. */
export const SshAccessState = z.object({ banned: z.array(MemberName), generations: z.array(KeyGeneration) });
export type SshAccessState = z.infer<typeof SshAccessState>;

export const hostJobs = {
  set_destinations: defineCall(z.object({ destinations: z.array(SlugDestination) })),
  /** Resolves once sshd rejects the keys of every banned person. */
  set_ssh_access: defineCall(SshAccessState),
  /** The agents that are in a turn. Their containers are not replaced until it ends. */
  set_busy_agents: defineCall(z.object({ agents: z.array(MemberName) })),
  /** A turn has ended in `directory`, and may have left files that other users cannot write. */
  repair_permissions: defineCall(z.object({ directory: Slug })),
};

export const hostReports = { status_changed: defineCall(HostReport) };
