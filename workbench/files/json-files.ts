// The JSON files in the keeper's storage. Each is validated against its schema when it is read.
import { dirname, join } from 'node:path';
import type { z } from 'zod';
import { getErrorCode } from '../../protocol/errors.ts';
import type { WarningLogger } from '../../protocol/link/connect.ts';
import type { FileSystem } from './file-system.ts';
import { ignoreNotFound } from './trees.ts';

/** After a crash or a power failure, `path` holds the old value or the new one. */
export async function writeJson(fs: FileSystem, path: string, value: unknown): Promise<void> {
  await fs.createDirectory(dirname(path), { flush: true });
  await fs.replaceFile(path, JSON.stringify(value));
}

/**
 * Returns undefined if `path` does not exist. A file that is unreadable, or does not match `schema`, is renamed to
 * `<path>.corrupt` and logged, and from then on counts as absent. A transient I/O error is thrown.
 */
export async function readJson<T>(
  fs: FileSystem,
  log: WarningLogger,
  schema: z.ZodType<T>,
  path: string,
): Promise<T | undefined> {
  let problem: string;
  try {
    const text = await fs.readText(path);
    if (text === undefined) return undefined;
    const { data, error } = schema.safeParse(JSON.parse(text));
    if (!error) return data;
    problem = `has an invalid value at "${error.issues[0]?.path.join('.')}"`;
  } catch (error) {
    if (error instanceof SyntaxError) problem = 'is not valid JSON';
    else if (getErrorCode(error) === 'EACCES' || getErrorCode(error) === 'forbidden')
      problem = `is unreadable (${getErrorCode(error)})`;
    else throw error;
  }
  await ignoreNotFound(fs.renameDurably(path, `${path}.corrupt`));
  log.warn(`${path} ${problem}, and was renamed to ${path}.corrupt. The files that it describes are kept.`);
  return undefined;
}

/** Reads each `*.json` file in `directory` with `readJson`. */
export async function readJsonFiles<T>(
  fs: FileSystem,
  log: WarningLogger,
  schema: z.ZodType<T>,
  directory: string,
): Promise<T[]> {
  const values: T[] = [];
  for (const name of await fs.listNames(directory)) {
    const value = name.endsWith('.json') ? await readJson(fs, log, schema, join(directory, name)) : undefined;
    if (value) values.push(value);
  }
  return values;
}
