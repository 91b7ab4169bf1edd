// The one parser of chat text. Control uses it to find mentions and wiki links, and the page to render.
import MarkdownIt, { type StateCore, type StateInline, type Token } from 'markdown-it';
import { normalizeWikiTitle, parseWikiUrl } from '../wiki/titles.ts';

/**
 * Does not match inside a URL, path or word, or at the start of a package or host name. `.wiki` is a wiki account's
 * suffix.
 */
const mentionPattern = /(?<![A-Za-z0-9_@/.=+-])@([a-z](?:[\w-]{0,30}[a-z0-9])?(?:\.wiki)?)(?![\w@]|[-./][a-z0-9])/gi;
const wikilinkPattern = /\[\[([^[\]|{}<>\n]{1,255})(?:\|([^[\]\n]{1,255}))?\]\]/y;

function parseWikilink(state: StateInline, silent: boolean): boolean {
  wikilinkPattern.lastIndex = state.pos;
  const match = wikilinkPattern.exec(state.src);
  const page = normalizeWikiTitle(match?.[1] ?? '');
  if (!match || !page || state.pos + match[0].length > state.posMax) return false;
  if (!silent) {
    const token = state.push('wikilink', '', 0);
    token.info = page;
    token.attrSet('section', /#(.*)/.exec(match[1] ?? '')?.[1]?.trim() ?? '');
    token.content = (match[2] ?? match[1] ?? '').trim();
  }
  state.pos += match[0].length;
  return true;
}

function splitMentions(state: StateCore, text: Token): Token[] {
  const tokens: Token[] = [];
  const pushToken = (type: string, content: string, info = '') => {
    if (content) tokens.push(Object.assign(new state.Token(type, '', 0), { content, info, level: text.level }));
  };
  let offset = 0;
  for (const match of text.content.matchAll(mentionPattern)) {
    pushToken('text', text.content.slice(offset, match.index));
    pushToken('mention', match[0], match[0].slice(1).toLowerCase());
    offset = match.index + match[0].length;
  }
  pushToken('text', text.content.slice(offset));
  return tokens;
}

function parseMentions(state: StateCore): void {
  let quoteDepth = 0;
  for (const block of state.tokens) {
    if (block.tag === 'blockquote') quoteDepth += block.nesting;
    // Quoted text is not the author's own request.
    if (quoteDepth > 0 || !block.children || !block.content.includes('@')) continue;
    let linkDepth = 0;
    block.children = block.children.flatMap((token) => {
      if (token.type === 'link_open' || token.type === 'link_close') linkDepth += token.nesting;
      return token.type === 'text' && linkDepth === 0 ? splitMentions(state, token) : token;
    });
  }
}

/**
 * Markdown without HTML and images, plus two inline tokens: `mention` (`info` is the lower-case name) and `wikilink`
 * (`info` is the page, `content` the label, and it has a `section` attribute). An image would make every reader request
 * a third-party URL.
 */
export const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable('image');
// A bare "README.md" or "setup.py" is more often a file name than a host name.
markdown.linkify.set({ fuzzyLink: false });
markdown.inline.ruler.before('link', 'wikilink', parseWikilink);
markdown.core.ruler.before('text_join', 'mention', parseMentions);

/**
 * Returns the distinct names that `text` mentions and the wiki pages that it links. Code is ignored, as are mentions in
 * block quotes. If `articleUrl`, the wiki's article URL pattern, is given, a matching URL counts as a link.
 */
export function parseReferences(text: string, articleUrl?: string): { names: string[]; links: string[] } {
  const mayHaveReferences = /@|\[\[/.test(text) || (articleUrl && text.includes('://'));
  const tokens = mayHaveReferences ? markdown.parse(text, {}).flatMap((block) => block.children ?? []) : [];
  const collectDistinct = (pick: (token: Token) => string | undefined) => [
    ...new Set(tokens.flatMap((token) => pick(token) ?? [])),
  ];
  return {
    names: collectDistinct(({ type, info }) => (type === 'mention' ? info : undefined)),
    links: collectDistinct((token) => findLinkedPage(token, articleUrl)),
  };
}

/** Returns the title of the wiki page that `token` links to, if any. */
export function findLinkedPage(token: Token, articleUrl: string | undefined): string | undefined {
  if (token.type === 'wikilink') return token.info;
  return token.type === 'link_open' && articleUrl ? parseWikiUrl(articleUrl, String(token.attrGet('href'))) : undefined;
}
