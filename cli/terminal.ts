// Terminal output. Pass users' and agents' text through `stripControlCharacters`, so that it cannot inject escape
// sequences.
import { stripVTControlCharacters, styleText } from 'node:util';

export const stripControlCharacters = (text: string): string =>
  stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');

export const formatDim = (text: string): string => styleText('dim', text);
export const formatBold = (text: string): string => styleText('bold', text);

export const printLine = (line = ''): void => void process.stdout.write(`${line}\n`);

export const printJson = (value: unknown): void => printLine(JSON.stringify(value, null, 2));

/** Prints `items` as JSON or as aligned columns. Without `json`, prints `emptyMessage` if there are none. */
export function printList<T>(
  items: T[],
  json: boolean | undefined,
  formatRow: (item: T) => string[],
  emptyMessage: string,
): void {
  if (json) {
    printJson(items);
    return;
  }
  const rows = items.map((item) => formatRow(item).map(stripControlCharacters));
  const widths = rows[0]?.map((_, column) =>
    rows.reduce((maxWidth, cells) => Math.max(maxWidth, cells[column]?.length ?? 0), 0),
  );
  for (const cells of rows)
    printLine(
      cells
        .map((cell, column) => cell.padEnd(widths?.[column] ?? 0))
        .join('  ')
        .trimEnd(),
    );
  if (rows.length === 0) printLine(emptyMessage);
}

/** Formats `isoTime` in the local time zone, as YYYY-MM-DD HH:MM. */
export function formatLocalTime(isoTime: string): string {
  const time = new Date(isoTime);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
}
