import { useState } from 'preact/hooks';
import type { DiffLine, FileDiff } from './diff.ts';
import { formatCount } from './format.ts';

const signs = { added: '+', removed: '−', same: ' ', note: ' ' };
const linesPerPage = 500;

export function DiffCounts({ lines }: { lines: DiffLine[] }) {
  const countLines = (expectedKind: DiffLine['kind']) => lines.filter(({ kind }) => kind === expectedKind).length;
  return (
    <span class="diff-counts">
      {countLines('added') > 0 && <ins>+{countLines('added')}</ins>}{' '}
      {countLines('removed') > 0 && <del>−{countLines('removed')}</del>}
    </span>
  );
}

export function DiffLines({ path, lines }: FileDiff) {
  const [visibleCount, setVisibleCount] = useState(linesPerPage);
  const hasLineNumbers = lines.some(({ lineNumber }) => lineNumber);
  return (
    <figure class={hasLineNumbers ? 'diff numbered' : 'diff'} aria-label={`Changes to ${path}`}>
      {lines.slice(0, visibleCount).map(({ kind, text, lineNumber }, index) => (
        <div key={index} class={kind} data-number={lineNumber} data-sign={signs[kind]}>
          <span>{text}</span>
        </div>
      ))}
      {lines.length > visibleCount && (
        <button type="button" class="button small" onClick={() => setVisibleCount(visibleCount + linesPerPage)}>
          Show more of {formatCount(lines.length - visibleCount, 'line')}
        </button>
      )}
    </figure>
  );
}
