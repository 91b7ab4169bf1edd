import type { Config } from '../../protocol/config/config.ts';
import { harnessCapabilities } from '../../protocol/config/harness.ts';
import { readConfig } from '../config-file.ts';
import { type Home, resolveHome } from '../home.ts';
import { printJson, printLine, stripControlCharacters } from '../terminal.ts';
import { appendListItem, editConfig, withHomeErrors } from './config-edit.ts';
import { type Inventory, readInventory } from './inventory.ts';
import { buildSecretEnvironment, findKeyOwner } from './members.ts';
import { readTextFile } from './text-file.ts';
import { allocateUid } from './uids.ts';

/**
 * Skips the names that are already in `config`, so that an import never adds a key or a permission to an existing
 * member.
 */
function planAdditions(home: Home, config: Config, inventory: Inventory) {
  const people: (Inventory['people'][number] & { shell: true })[] = [];
  const agents: (Inventory['agents'][number] & { env?: Record<string, string> })[] = [];
  const skipped = [...inventory.skipped];
  const names = new Set([...config.people, ...config.agents].map(({ name }) => name));
  function checkNameIsNew(name: string): boolean {
    if (names.has(name)) skipped.push(`${name}: is in magenta.yaml already, and stays as it is there`);
    return !names.has(name);
  }

  for (const person of inventory.people) {
    if (!checkNameIsNew(person.name)) continue;
    const owner = person.keys.map((key) => findKeyOwner([...config.people, ...people], key)).find(Boolean);
    if (owner) skipped.push(`${person.name}: has a key of ${owner}, and each person needs their own`);
    else {
      people.push({ ...person, shell: true });
      names.add(person.name);
    }
  }
  // Agents with a uid come first, so that their uid is not allocated to an agent without one.
  for (const agent of inventory.agents.toSorted((a, b) => Number(!a.uid) - Number(!b.uid))) {
    if (!checkNameIsNew(agent.name)) continue;
    const uid = allocateUid(home, [...config.agents, ...agents], agent.name, agent.uid);
    if (agent.uid && uid !== agent.uid)
      skipped.push(`uid of ${agent.name}: it gets ${uid}, to keep each agent's files its own`);
    agents.push({
      ...agent,
      uid,
      env: harnessCapabilities[agent.harness].usesClaudeLogin ? buildSecretEnvironment() : undefined,
    });
    names.add(agent.name);
  }
  return { people, agents, skipped };
}

export function importInventory(file: string, options: { home?: string; dryRun?: boolean; json?: boolean }): void {
  const home = resolveHome(options.home);
  const inventory = readInventory(readTextFile(file), file);
  const added = options.dryRun
    ? planAdditions(
        home,
        withHomeErrors(home, () => readConfig(home.config)),
        inventory,
      )
    : editConfig(home, (document, config) => {
        const plan = planAdditions(home, config, inventory);
        for (const list of ['people', 'agents'] as const) {
          for (const member of plan[list]) appendListItem(document, [list], member);
        }
        return plan;
      });

  if (options.json) {
    printJson(added);
    return;
  }
  const verb = options.dryRun ? 'Would add' : 'Added';
  for (const { name } of added.people) printLine(`${verb} the person ${name}, with a shell.`);
  for (const { name, uid, harness } of added.agents)
    printLine(`${verb} the agent ${name}, on ${harness}, with uid ${uid}.`);
  for (const line of added.skipped) printLine(stripControlCharacters(`Skipped ${line}.`));
  if (added.people.length > 0) printLine('To let a person wake full tools: magenta person add NAME --trusted');
}
