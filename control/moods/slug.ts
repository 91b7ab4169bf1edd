import { findUnusedName } from '../../protocol/work/work.ts';

/** A thread's slug has one segment for each nesting level. */
export const maxThreadSegmentLength = 30;

/** The names of Magenta's pages and hosts, and the commands that SSH clients send in the position of a slug. */
const reservedSlugs = new Set(
  (
    'api assets code devices inbox login magenta mcp moods new search settings status threads usage www ' +
    'bash cat cd echo env exec exit false fish git git-receive-pack git-upload-archive git-upload-pack id ' +
    'internal-sftp ls mosh-server pwd rsync scp sftp sh test tmux true uname whoami zsh'
  ).split(' '),
);

/**
 * Transliterates `title` to at most `maxLength` lower-case ASCII letters, digits and single hyphens. The result is
 * never empty.
 */
export async function slugifyTitle(title: string, maxLength = 40): Promise<string> {
  // Imported lazily: the transliteration table is large, and most titles do not need it.
  const ascii = /^[ -~]*$/.test(title) ? title : (await import('any-ascii')).default(title.normalize('NFC'));
  const words = ascii
    .toLowerCase()
    .replace(/['`]/g, '')
    .match(/[a-z0-9]+/g) ?? ['untitled'];
  const slug = words.join('-');
  if (slug.length <= maxLength) return slug;
  const hyphenIndex = slug.lastIndexOf('-', maxLength);
  return slug.slice(0, hyphenIndex > maxLength / 2 ? hyphenIndex : maxLength).replace(/-$/, '');
}

/** Returns an unused slug that is valid as a path segment, and as a DNS label with a digit appended. */
export const allocateMoodSlug = (name: string, isTaken: (slug: string) => boolean): string =>
  findUnusedName(reservedSlugs.has(name) ? `${name}-mood` : name, isTaken);
