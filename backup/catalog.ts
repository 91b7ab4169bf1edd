// Lists the backups in a directory, and selects the one to restore from a directory or a restic repository.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { MagentaError } from '../protocol/errors.ts';
import { manifestFileName, readManifest, readServerId } from './manifest.ts';

export interface CatalogEntry {
  /** The value of `--from` that selects it: a directory, or a snapshot id. */
  source: string;
  serverId: string;
  createdAt: string;
  isComplete: boolean;
}

const backupNamePattern = /^backup-\d{8}T\d{6}\.\d{3}Z$/;

export const formatBackupName = (time: Date): string => `backup-${time.toISOString().replace(/[-:]/g, '')}`;

/** The finished backups in `backupRoot`, newest first. Omits a backup whose manifest or key is unreadable. */
export function listBackups(backupRoot: string, warn?: (message: string) => void): CatalogEntry[] {
  return (existsSync(backupRoot) ? readdirSync(backupRoot) : [])
    .filter((name) => backupNamePattern.test(name) && existsSync(join(backupRoot, name, manifestFileName)))
    .sort()
    .reverse()
    .flatMap((name) => {
      const source = join(backupRoot, name);
      try {
        const { at, whole } = readManifest(source);
        return { source, serverId: readServerId(join(source, 'control.key')), createdAt: at, isComplete: whole };
      } catch {
        warn?.(`Ignored ${source}: it is damaged, or from a newer Magenta.`);
        return [];
      }
    });
}

const findNewestComplete = (entries: CatalogEntry[]) => entries.find((entry) => entry.isComplete) ?? entries[0];

/**
 * Selects the newest complete backup among `entries` (newest first), or the newest partial one if none is complete.
 * If `entries` come from several servers, `targetServerId` must be one of them.
 */
export function selectLatest(entries: CatalogEntry[], targetServerId: string | undefined) {
  const byServer = Map.groupBy(entries, (entry) => entry.serverId);
  const candidates = byServer.size > 1 ? byServer.get(targetServerId ?? '') : entries;
  if (!candidates) {
    const choices = [...byServer.values()]
      .flatMap((group) => findNewestComplete(group) ?? [])
      .map(({ source, serverId, createdAt }) => `--from ${source} (server ${serverId}, ${createdAt})`);
    throw new MagentaError(
      'bad_request',
      `These backups come from ${byServer.size} servers, so the latest is ambiguous. Choose one:\n${choices.join('\n')}`,
    );
  }
  const [newest] = candidates;
  const selected = findNewestComplete(candidates);
  if (!newest || !selected) return undefined;
  const notes =
    newest === selected
      ? []
      : [`A newer backup (${newest.createdAt}) is partial. To use it, restore with --from ${newest.source}`];
  return { source: selected.source, notes };
}
