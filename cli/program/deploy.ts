import type { Command } from 'commander';
import { addRemoteCommand } from './options.ts';

export function addDeployCommands(program: Command): void {
  addRemoteCommand(
    program,
    'deploy-log [command...]',
    'run the command after --, tell a Mood, and keep its log on the wiki',
  )
    .option('--mood <mood>', 'where its start and outcome are posted (default: deploys, which is created)')
    .option('--retry', 'only send the logs and posts that an outage held back')
    .action(async (command, options) => (await import('../deploy/deploy-log.ts')).runDeployLog(command, options));
}
