// The permission rules. Every route and tool names one action. Control enforces the rules, and the page uses them to
// hide controls, so this file loads no schema.
import type { Event, Tier } from './events.ts';

/** The fields of a caller that the rules read. */
export interface Principal {
  is: 'anyone' | 'device' | 'owner' | 'shell' | 'extension' | 'harness' | 'runner' | 'keeper' | 'host';
  person?: { name: string; trusted: boolean; shell: boolean; admin: boolean };
  appendOnly?: boolean;
  /** Set for a device that signed in with the wiki instead of an SSH key. */
  via?: 'wiki';
  /** The tier of a harness's turn. */
  tier?: Tier;
}

/** The keys of magenta.yaml that the rules read. */
export interface AccessConfig {
  public: boolean;
  wiki?: { api?: string; extension?: { showPrivate: boolean } };
}

interface PermissionRule {
  allows(principal: Principal, config: AccessConfig): boolean;
  /** Completes the error message "This needs ...". */
  requirement: string;
}

const isPerson = ({ person }: Principal): boolean => person !== undefined;

const isKeyAuthenticated = (principal: Principal): boolean => isPerson(principal) && !principal.via;

const canModify = (principal: Principal): boolean => isPerson(principal) && !principal.appendOnly;

const canRead = (principal: Principal, config: AccessConfig): boolean =>
  config.public || isPerson(principal) || principal.is === 'harness';

const permissionRules = {
  /** Load the page's files, and sign in. */
  anonymous: { allows: () => true, requirement: 'nothing' },
  read: { allows: canRead, requirement: 'a signed-in device' },
  /** Read what the wiki shows: excerpts of messages, and the status. */
  embed: {
    allows: (principal, config) =>
      canRead(principal, config) || (principal.is === 'extension' && config.wiki?.extension?.showPrivate === true),
    requirement: "a signed-in device, or the wiki's key and `showPrivate: true` in magenta.yaml",
  },
  /** Read the spending and the budgets, which are private even on a public server. */
  read_usage: { allows: isPerson, requirement: 'a signed-in device' },
  /** Post, upload and send typing signals. */
  post: { allows: isPerson, requirement: 'a signed-in device' },
  /** Mention an agent, or reply to one. */
  wake: { allows: isKeyAuthenticated, requirement: 'a device signed in with an SSH key' },
  /** Create Moods and open threads. */
  create_mood: { allows: isKeyAuthenticated, requirement: 'a device signed in with an SSH key' },
  /** Change one's own posts, reactions, read marks, devices and notifications. */
  edit_own: {
    allows: (principal) => canModify(principal) && principal.is !== 'shell',
    requirement: 'one of your own devices, and not an append-only or a workbench credential',
  },
  /** Manage Moods and threads, hush, stop a turn, and see diffs and previews. */
  manage: {
    allows: (principal) => isKeyAuthenticated(principal) && canModify(principal),
    requirement: 'a device signed in with an SSH key, and not an append-only credential',
  },
  /** Clone, push, and use set-up commands, previews and code-server. */
  run_code: { allows: ({ person }) => person?.shell === true, requirement: '`shell: true` in magenta.yaml' },
  moderate: { allows: ({ person }) => person?.admin === true, requirement: '`admin: true` in magenta.yaml' },
  /** Wake an agent at the full tier. */
  instruct: { allows: ({ person }) => person?.trusted === true, requirement: '`trusted: true` in magenta.yaml' },
  /** Create worktrees, push and start previews from inside a turn. */
  use_full_tools: { allows: ({ is, tier }) => is === 'harness' && tier === 'full', requirement: 'a full-tier turn' },
  ask_for_tools: { allows: ({ is, tier }) => is === 'harness' && tier === 'look', requirement: 'a look-tier turn' },
  read_wiki: {
    allows: ({ is }, config) => is === 'harness' && config.wiki?.api !== undefined,
    requirement: 'a turn, and `wiki.api` in magenta.yaml',
  },
  /** Sign a device in without a key. */
  sign_in_locally: { allows: ({ is }) => is === 'owner', requirement: 'the account that runs the server' },
  /** Connect to the worker link. */
  connect_worker: { allows: ({ is }) => ['runner', 'keeper', 'host'].includes(is), requirement: "a worker's key" },
} satisfies Record<string, PermissionRule>;

export type Action = keyof typeof permissionRules;

export const hasPermission = (principal: Principal, action: Action, config: AccessConfig): boolean =>
  permissionRules[action].allows(principal, config);

/** The sentence that tells a refused caller what `action` requires. */
export const formatRequirement = (action: Action): string => `This needs ${permissionRules[action].requirement}.`;

/**
 * Whether `principal` wrote `post`. A wiki account may be compromised independently of the same person's SSH keys, so
 * a wiki device owns only the posts that were sent from a wiki device.
 */
export const isOwnPost = (principal: Principal, post: Event): boolean =>
  post.kind === 'message' &&
  post.by === 'person' &&
  post.author === principal.person?.name &&
  (!principal.via || post.via === principal.via);
