// Redacts and truncates each response before the keeper sends it.
import { MagentaError } from '../protocol/errors.ts';
import { truncateText } from '../protocol/limits.ts';
import { workLimits } from '../protocol/work/work.ts';
import type { Redactor } from '../redaction/redactor.ts';

/** Fields that hold identifiers, which control stores or acts on. Every other string is redacted as free text. */
const identifierFields = new Set([
  ...['mood', 'thread', 'repo', 'name', 'cloned', 'id'],
  ...['path', 'directory', 'savedTo'],
  ...['branch', 'base', 'recovered', 'commit', 'pullRequest'],
  ...['fingerprint', 'outcome', 'kind', 'cause', 'operation'],
]);

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

const mapFields = (value: object, mapField: (field: unknown, name: string) => unknown) =>
  Object.fromEntries(Object.entries(value).map(([name, field]) => [name, mapField(field, name)]));

function redactFields(redactor: Redactor, value: unknown): unknown {
  if (typeof value === 'string') return redactor.redactText(value);
  if (Array.isArray(value)) return value.map((item) => redactFields(redactor, item));
  if (!isObject(value)) return value;
  return mapFields(value, (field, name) => (identifierFields.has(name) ? field : redactFields(redactor, field)));
}

/** Truncates each diff and each file list in `value` to `fraction` of its limit. */
function truncateFields(value: unknown, fraction: number): unknown {
  if (Array.isArray(value)) return value.map((item) => truncateFields(item, fraction));
  if (!isObject(value)) return value;
  if (Array.isArray(value.paths)) return { ...value, paths: value.paths.slice(0, workLimits.listedFiles * fraction) };
  const fields = mapFields(value, (field) => truncateFields(field, fraction));
  if (typeof value.diff !== 'string') return fields;
  const diff = truncateText(value.diff, Math.floor(workLimits.diffCharacters * fraction));
  return { ...fields, diff, diffCut: value.diffCut || diff.length < value.diff.length };
}

/** Redacts the free text in `response`, and truncates it to fit in one message of the link. */
export function sanitizeResponse<T>(redactor: Redactor, response: T): T {
  let result = redactFields(redactor, response);
  for (
    let fraction = 1 / 2;
    Buffer.byteLength(JSON.stringify(result) ?? '') > workLimits.responseBytes;
    fraction /= 2
  ) {
    if (workLimits.diffCharacters * fraction < 1) {
      throw new MagentaError(
        'too_large',
        `The response exceeds ${workLimits.responseBytes} bytes. Spread the repos over more Moods.`,
      );
    }
    result = truncateFields(result, fraction);
  }
  return result as T;
}
