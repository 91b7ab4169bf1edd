import type { Command } from 'commander';
import { addJsonCommand, addRemoteCommand, createIntegerParser } from './options.ts';

const importAgents = () => import('../commands/agents.ts');

const addScopeOptions = (command: Command): Command =>
  command
    .option('--agent <name>', 'for this agent (default: every agent)')
    .option('--mood <mood>', 'in this Mood and its threads (default: everywhere)');

export function addAgentCommands(program: Command): void {
  const settings = program.command('settings').description('see and change how agents behave, and what they may spend');
  addScopeOptions(addJsonCommand(settings, 'list', 'list each setting, and where its value comes from')).action(
    async (options) => (await importAgents()).listSettings(options),
  );
  addScopeOptions(
    addRemoteCommand(settings, 'set <name> <value>', 'change a setting; a value of - is read from standard input'),
  )
    .option('--minutes <n>', 'only for this long', createIntegerParser(1, 525_600))
    .action(async (name, value, options) => (await importAgents()).changeSetting(name, value, options));
  addScopeOptions(
    addRemoteCommand(settings, 'unset <name>', 'remove a setting, so that the wider one holds again'),
  ).action(async (name, options) => (await importAgents()).changeSetting(name, null, options));
  addJsonCommand(settings, 'history', 'list the latest changes').action(async (options) =>
    (await importAgents()).listSettingHistory(options),
  );

  addJsonCommand(program, 'usage', 'show what agents have spent')
    .option('--days <n>', 'over how many days', createIntegerParser(1, 366), 30)
    .action(async (options) => (await importAgents()).showUsage(options));
  addRemoteCommand(program, 'approve <id>', "approve an agent's request for its full tools").action(
    async (id, options) => (await importAgents()).approveToolRequest(id, options),
  );
  addJsonCommand(program, 'summary <mood>', "print a Mood's rolling summary").action(async (slug, options) =>
    (await importAgents()).showSummary(slug, options),
  );

  const era = program.command('era').description('name and list eras');
  addJsonCommand(era, 'list', 'list the eras').action(async (options) => (await importAgents()).listEras(options));
  addRemoteCommand(era, 'name <name...>', 'start an era')
    .option('--from <time>', 'when it starts, in ISO 8601 (default: now)')
    .action(async (name, options) => (await importAgents()).nameEra(name, options));
}
