import { createHash, hash } from 'node:crypto';
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { MagentaError } from '../protocol/errors.ts';

export const manifestFileName = 'backup.json';

/** The manifest is written last, so a backup directory that has one is finished. */
const Manifest = z.object({
  format: z.literal(1),
  version: z.string(),
  at: z.string(),
  hosted: z.boolean(),
  /** False if any path was skipped. */
  whole: z.boolean(),
  /** The path of the Moods as git saw it. Worktrees and clones refer to each other by absolute paths. */
  moodsDirectory: z.string(),
  /** The SHA-256 of each file of the backup. */
  files: z.record(z.string().regex(/^\w[\w.-]*$/), z.string()),
  /** The files in the Moods that were modified or deleted during the backup. */
  changed: z.array(z.string()).default([]),
  /** By archive name, the relative paths of the databases that were copied through SQLite. */
  databases: z.record(z.string(), z.array(z.string())).default({}),
});
export type Manifest = z.infer<typeof Manifest>;

export async function hashFile(file: string): Promise<string> {
  const digest = createHash('sha256');
  await pipeline(createReadStream(file), digest);
  return digest.digest('hex');
}

/** Identifies a server among those that share a backup directory or a restic repository. `keyFile` is its `control.key`. */
export const readServerId = (keyFile: string): string => hash('sha256', readFileSync(keyFile)).slice(0, 8);

export function readManifest(backupDirectory: string): Manifest {
  const file = join(backupDirectory, manifestFileName);
  if (!existsSync(file))
    throw new MagentaError('not_found', `${backupDirectory} is not a backup: it has no ${manifestFileName}.`);
  const text = readFileSync(file, 'utf8');
  try {
    return Manifest.parse(JSON.parse(text));
  } catch {
    throw new MagentaError(
      'wrong_version',
      `${file} is damaged, or from a newer Magenta. Upgrade, or use another backup.`,
    );
  }
}

export async function verifyChecksums(backupDirectory: string, { files }: Manifest): Promise<void> {
  for (const [name, expectedDigest] of Object.entries(files)) {
    const file = join(backupDirectory, name);
    if (!existsSync(file) || (await hashFile(file)) !== expectedDigest)
      throw new MagentaError(
        'bad_request',
        `${name} in ${backupDirectory} is missing or damaged. Nothing was restored: use another backup.`,
      );
  }
}
