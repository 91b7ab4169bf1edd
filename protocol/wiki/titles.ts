// Wiki page titles and URLs. `articleUrl` is always the URL of an article, with $1 for its title.

const builtInNamespacePattern =
  /^(talk|special|media|(?:user|project|file|mediawiki|template|help|category)(?: talk)?) ?: ?(.+)/is;

function capitalize([first = '', ...rest]: string): string {
  const upper = first.toUpperCase();
  return (upper.length === first.length ? upper : first) + rest.join('');
}

/**
 * Normalizes `input` as MediaWiki does. Returns an empty string if it has no title. Custom namespaces are unchanged.
 */
export function normalizeWikiTitle(input: string): string {
  const title = input
    .normalize()
    .replace(/#.*/s, '')
    .replace(/[_\s]+/g, ' ')
    .replace(/^ ?:/, '')
    .trim();
  const [, namespace, name] = builtInNamespacePattern.exec(title) ?? [];
  if (!namespace || !name) return capitalize(title);
  return `${capitalize(namespace.toLowerCase().replace('mediawiki', 'MediaWiki'))}:${capitalize(name)}`;
}

export const isValidWikiTitle = (title: string): boolean => /^[^[\]|{}<>\p{Cc}]{1,255}$/u.test(title);

const encodeTitle = (text: string): string =>
  encodeURIComponent(text.toWellFormed().replaceAll(' ', '_')).replace(/%2F|%3A/g, decodeURIComponent);

export const buildWikiUrl = (articleUrl: string, title: string, section = ''): string =>
  articleUrl.replace('$1', () => encodeTitle(title)) + (section && `#${encodeTitle(section)}`);

/** Matches the scripts and static directories of a wiki that serves articles at its root path. */
const nonArticlePathPattern = /^(\w+\.php(\/|$)|(images|resources|skins|extensions)\/)/;

function extractTitle(articleUrl: URL, { pathname, searchParams }: URL): string | null | undefined {
  const [isScript, afterScript] = /\/index\.php(?:\/(.*))?$/.exec(pathname) ?? [];
  if (isScript) return searchParams.get('title') ?? decodeURIComponent(afterScript ?? '');
  const [prefix = '', suffix] = articleUrl.pathname.split('$1');
  if (suffix === undefined) return pathname === prefix ? searchParams.get('title') : undefined;
  const rest = pathname.startsWith(prefix) ? pathname.slice(prefix.length) : '';
  return nonArticlePathPattern.test(rest) ? undefined : decodeURIComponent(rest);
}

/** Returns the page title in `href` if that is a short URL or an index.php URL of this wiki. */
export function parseWikiUrl(articleUrl: string, href: string): string | undefined {
  if (!URL.canParse(href)) return undefined;
  const [wiki, url] = [new URL(articleUrl), new URL(href)];
  if (url.host !== wiki.host || !/^https?:$/.test(url.protocol)) return undefined;
  try {
    const title = normalizeWikiTitle(extractTitle(wiki, url) ?? '');
    return isValidWikiTitle(title) ? title : undefined;
  } catch {
    // `href` has percent-escapes that are not valid UTF-8.
    return undefined;
  }
}
