import type { Command } from 'commander';
import { addRemoteCommand } from './options.ts';

const importModeration = () => import('../commands/moderation.ts');

export function addModerationCommands(program: Command): void {
  addRemoteCommand(program, 'az5 [reason...]', 'the emergency stop: end every turn, and lock posting')
    .option('--lift', 'lift it')
    .action(async (reason, options) => (await importModeration()).setAz5(reason, options));
  addRemoteCommand(program, 'ban <person> [reason...]', 'ban a person from the chat and from SSH')
    .option('--lift', 'lift their ban')
    .action(async (name, reason, options) => (await importModeration()).setBan(name, reason, options));
  addRemoteCommand(program, 'kick <person>', "sign all of a person's devices out").action(async (name, options) =>
    (await importModeration()).kickPerson(name, options),
  );
}
