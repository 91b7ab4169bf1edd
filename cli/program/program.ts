// Each file in this directory declares one group of commands. A command imports its implementation only when it runs,
// which keeps start-up fast.
import { Command } from 'commander';
import { version } from '../../protocol/version.ts';
import { addAgentCommands } from './agents.ts';
import { addArchiveCommands } from './archive.ts';
import { addChatCommands } from './chat.ts';
import { addDeployCommands } from './deploy.ts';
import { addGettingStartedCommands } from './getting-started.ts';
import { addHostCommands } from './host.ts';
import { addModerationCommands } from './moderation.ts';
import { addPreviewCommands } from './previews.ts';
import { addProvisioningCommands } from './provisioning.ts';
import { addSocialCommands } from './social.ts';
import { addThreadCommands } from './threads.ts';
import { addWatchCommands } from './watch.ts';

export function createProgram(): Command {
  const program = new Command('magenta')
    .description('Where a small team and its coding agents talk and work, on their own server.')
    .version(version)
    .showHelpAfterError('Add --help to see how this is used.')
    .addHelpText(
      'after',
      '\nMAGENTA_TOKEN gives a command its bearer token. Without it, a command signs in with your SSH key.',
    );

  addGettingStartedCommands(program.commandsGroup('Getting started:'));
  addChatCommands(program.commandsGroup('Talking:'));
  addThreadCommands(program.commandsGroup('Threads, repos and previews:'));
  addPreviewCommands(program);
  addAgentCommands(program.commandsGroup('Agents and moderation:'));
  addModerationCommands(program);
  addWatchCommands(program);
  addSocialCommands(program);
  addDeployCommands(program.commandsGroup('Deploys:'));
  addArchiveCommands(program.commandsGroup('The record:'));
  addHostCommands(program.commandsGroup('Configuration and hosts:'));
  addProvisioningCommands(program);
  return program;
}
