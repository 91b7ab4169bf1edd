// Renders the parser's tokens as Preact nodes. No string is inserted as HTML.
import type { Token } from 'markdown-it';
import { type ComponentChild, h } from 'preact';
import { useMemo } from 'preact/hooks';
import { findLinkedPage, markdown } from '../../protocol/text/markup.ts';
import { buildWikiUrl } from '../../protocol/wiki/titles.ts';
import { useApp } from '../app/app-context.ts';
import { buildCitationUrl, parseRoute } from '../app/route.ts';
import { splitIntoChunks } from './chunks.ts';
import { CodeBlock } from './code-block.tsx';
import { WikiLink } from './wiki-link.tsx';

interface RenderOptions {
  /** The names that the server resolved as mentions. Any other @word is plain text. */
  mentions?: string[];
  /** True while the text streams. Code in the last chunk is not highlighted until it ends. */
  isStreaming?: boolean;
  /** The slug of the Mood whose messages the text cites as [#seq]. */
  citedMoodSlug?: string;
  /** The URL template of wiki articles. */
  wikiUrlTemplate?: string;
}

function renderContainer(token: Token, children: ComponentChild[], { wikiUrlTemplate }: RenderOptions): ComponentChild {
  const getAttribute = (name: string) => String(token.attrGet(name) ?? '');
  if (token.hidden) return children;
  if (token.type === 'link_open') {
    const href = getAttribute('href');
    if (href.startsWith('/moods/') && parseRoute(new URL(href, location.href)).page !== 'unknown')
      return <a href={href}>{children}</a>;
    // Any other `href` has an untrusted scheme or is a path in the Mood's directory, which is not served.
    if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span title={href}>{children}</span>;
    const wikiTitle = findLinkedPage(token, wikiUrlTemplate);
    if (wikiTitle)
      return (
        <WikiLink title={wikiTitle} href={href}>
          {children}
        </WikiLink>
      );
    return (
      <a href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
        {children}
      </a>
    );
  }
  // Demote headings by two levels, below the page's h1 and h2.
  if (token.type === 'heading_open') return h(`h${Math.min(6, Number(token.tag.slice(1)) + 2)}`, null, children);
  if (token.tag === 'ol') return <ol start={Number(getAttribute('start') || 1)}>{children}</ol>;
  if (token.tag === 'p') return <p dir="auto">{children}</p>;
  if (token.tag === 'th' || token.tag === 'td') {
    return h(token.tag, { 'data-align': getAttribute('style').replace('text-align:', '') }, children);
  }
  return h(token.tag, null, children);
}

function renderLeaf(token: Token, options: RenderOptions): ComponentChild {
  if (token.children) return renderTokens(token.children, options);
  if (token.type === 'fence' || token.type === 'code_block') {
    return (
      <CodeBlock code={token.content} language={options.isStreaming ? '' : (token.info.trim().split(/\s/)[0] ?? '')} />
    );
  }
  if (token.type === 'code_inline') return <code>{token.content}</code>;
  if (token.type === 'softbreak' || token.type === 'hardbreak') return <br />;
  if (token.type === 'hr') return <hr />;
  if (token.type === 'mention' && options.mentions?.includes(token.info))
    return <span class="mention">{token.content}</span>;
  if (token.type === 'wikilink') {
    const href =
      options.wikiUrlTemplate && buildWikiUrl(options.wikiUrlTemplate, token.info, String(token.attrGet('section')));
    return (
      <WikiLink title={token.info} href={href}>
        {token.content}
      </WikiLink>
    );
  }
  return options.citedMoodSlug ? renderCitations(token.content, options.citedMoodSlug) : token.content;
}

/** Links each [#seq] in `text` to that message of `slug`. Also accepts lists, such as [#1, #2]. */
const renderCitations = (text: string, slug: string): ComponentChild =>
  text.split(/\[(#\d+(?:, ?#?\d+)*)\]/).map((part, index) =>
    index % 2 === 0
      ? part
      : part.match(/\d+/g)?.map((seq) => (
          <a key={seq} class="citation" href={buildCitationUrl(slug, seq)}>
            #{seq}
          </a>
        )),
  );

/**
 * Markup nested deeper than this is flattened, because the parser does not limit emphasis depth and rendering recurses.
 */
const maxDepth = 32;

function renderTokens(tokens: Token[], options: RenderOptions): ComponentChild[] {
  const stack: { token: Token; siblings: ComponentChild[] }[] = [];
  let nodes: ComponentChild[] = [];
  let depth = 0;
  for (const token of tokens) {
    if (token.nesting === 0) nodes.push(renderLeaf(token, options));
    else if (token.nesting === 1 && depth++ < maxDepth) {
      stack.push({ token, siblings: nodes });
      nodes = [];
    } else if (token.nesting === -1 && --depth < maxDepth) {
      const parent = stack.pop();
      parent?.siblings.push(renderContainer(parent.token, nodes, options));
      nodes = parent?.siblings ?? nodes;
    }
  }
  return nodes;
}

function MarkdownChunk({ text, mentions, isStreaming, citedMoodSlug }: RenderOptions & { text: string }) {
  const wikiUrlTemplate = useApp().me.value?.wiki?.url;
  return useMemo(
    () => (
      <div class="markdown">
        {renderTokens(markdown.parse(text, {}), { mentions, isStreaming, citedMoodSlug, wikiUrlTemplate })}
      </div>
    ),
    [text, mentions, isStreaming, citedMoodSlug, wikiUrlTemplate],
  );
}

export const Markdown = ({ text, mentions, isStreaming, citedMoodSlug }: RenderOptions & { text: string }) =>
  splitIntoChunks(text).map((chunk, index, chunks) => (
    <MarkdownChunk
      key={index}
      text={chunk}
      citedMoodSlug={citedMoodSlug}
      mentions={chunk.includes('@') ? mentions : undefined}
      isStreaming={!!isStreaming && index === chunks.length - 1}
    />
  ));
