// Wiki sign-in and wiki accounts. The page imports this file, so it must load no schema.
import type { Event } from '../events.ts';

/** Redirects a browser to the wiki, which redirects it back to `wikiCallbackPath`. */
export const wikiLoginPath = '/api/login/wiki';
export const wikiCallbackPath = '/api/login/wiki/callback';

/** The suffix of the name of a user who has only a wiki account. A name in magenta.yaml cannot contain a dot. */
export const wikiSuffix = '.wiki';

/**
 * The errors of a wiki sign-in. Only the key is in the /login URL, so a crafted link cannot inject text into the page.
 */
export const wikiLoginErrors = {
  off: 'Signing in with the wiki is not set up on this server.',
  cancelled: 'The sign-in was cancelled on the wiki.',
  stale: 'That sign-in was not started in this browser, or took too long. Start again.',
  failed:
    "The wiki did not confirm who you are. Try again, and if that lasts, tell an admin: the server's log has the cause.",
  blocked: 'Your account is blocked on the wiki, so it cannot sign in here.',
  banned: 'You are banned from this server. An admin can lift that.',
  uninvited: 'This server admits only some wiki accounts. Ask an admin to add yours.',
} as const;
export type WikiLoginErrorKey = keyof typeof wikiLoginErrors;

/** The maximum number of titles or names in one MediaWiki request. */
export const wikiBatchSize = 50;

/** Formats the author of `event` as plain text, and marks a person who signed in with the wiki instead of a key. */
export const formatByline = (event: Event): string =>
  'via' in event && event.via && !event.author.endsWith(wikiSuffix) ? `${event.author} (via wiki)` : event.author;
