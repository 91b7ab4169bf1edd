import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { buildLayout, firstAgentUid, getContainerName, workbenchContainer } from '../../host/layout.ts';
import type { Agent } from '../../protocol/config/config.ts';
import type { Home } from '../home.ts';

/**
 * Returns the previous uid of the agent `name`, else `requestedUid`, else the first free uid. A removed agent's home is
 * kept, so its uid is never reused: the new agent would own those files.
 */
export function allocateUid(home: Home, agents: Pick<Agent, 'uid'>[], name: string, requestedUid?: number): number {
  const { homes } = buildLayout(home.directory);
  const containers = existsSync(homes)
    ? readdirSync(homes).filter((container) => container !== workbenchContainer)
    : [];
  const owners = new Map(containers.map((container) => [container, statSync(join(homes, container)).uid]));
  const previousUid = owners.get(getContainerName(name));
  owners.delete(getContainerName(name));

  const usedUids = new Set([...agents.map(({ uid }) => uid), ...owners.values()]);
  let firstFreeUid = firstAgentUid;
  while (usedUids.has(firstFreeUid)) firstFreeUid++;
  return [previousUid, requestedUid].find((uid) => uid && !usedUids.has(uid)) ?? firstFreeUid;
}
