const maxLineCount = 50;
const maxLineLength = 400;

/** Formats `lines`, each of which names a path, for a message. Elides the middle of a long line. */
export function formatPathList(lines: string[]): string {
  const shortenLine = (line: string) =>
    line.length > maxLineLength ? `${line.slice(0, maxLineLength / 2)}…${line.slice(-maxLineLength / 2)}` : line;
  const omittedCount = lines.length - maxLineCount;
  return [
    ...lines.slice(0, maxLineCount).map(shortenLine),
    ...(omittedCount > 0 ? [`and ${omittedCount} more`] : []),
  ].join('\n');
}
