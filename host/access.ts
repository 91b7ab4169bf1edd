// SSH access to the workbench: magenta.yaml grants `shell`, and control sends the revocations.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Person } from '../protocol/config/config.ts';
import type { SshAccessState } from '../protocol/link/host.ts';
import { blankRevokedKeys } from '../router/tables.ts';
import type { DesiredState } from './desired-state.ts';
import { overwriteInPlace, planEntry, statIfExists, writeEntry } from './files.ts';
import { type Layout, settingsFiles, workbenchContainer } from './layout.ts';

const readJsonArray = <T>(path: string): T[] => (statIfExists(path) ? JSON.parse(readFileSync(path, 'utf8')) : []);

/** Returns what control last sent. */
export const readAccess = (layout: Layout): SshAccessState => ({
  banned: readJsonArray(layout.banned),
  generations: readJsonArray(layout.keyGenerations),
});

export const listAuthorizedPeople = ({ config, banned }: DesiredState): Person[] =>
  config.people.filter(({ name, shell }) => shell && !banned.includes(name));

/** Removes the keys that are no longer authorized from sshd's list. It works on a full disk, unlike a rewrite. */
export function revokeKeys(desired: DesiredState): void {
  const path = join(desired.layout.getSettingsDirectory(workbenchContainer), settingsFiles.keys);
  if (statIfExists(path)) overwriteInPlace(path, (content) => blankRevokedKeys(content, listAuthorizedPeople(desired)));
}

/** Persists the bans across restarts of the host worker. It works on a full disk too. */
export function saveBans({ layout, banned }: DesiredState): void {
  const content = JSON.stringify(banned);
  if (statIfExists(layout.banned)) overwriteInPlace(layout.banned, () => content);
  else writeEntry({ path: layout.banned, content, mode: 0o600 });
}

export function saveGenerations({ layout, generations }: DesiredState): void {
  const entry = { path: layout.keyGenerations, content: JSON.stringify(generations), mode: 0o600 };
  for (const change of planEntry(entry)) change.apply();
}
