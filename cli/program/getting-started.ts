import type { Command } from 'commander';
import { defaultPort } from '../home.ts';
import { addJsonCommand, addRemoteCommand, createHomeOption, createIntegerParser } from './options.ts';

const importLogin = () => import('../commands/login.ts');

export function addGettingStartedCommands(program: Command): void {
  program
    .command('up')
    .description('run the server, the keeper and the agents on this machine')
    .addOption(createHomeOption())
    .option('--port <n>', 'the port on 127.0.0.1; 0 takes any free one', createIntegerParser(0, 65_535), defaultPort)
    .action(async (options) => (await import('../commands/up.ts')).runEmbeddedServer(options));

  addRemoteCommand(program, 'login', 'print a one-time link and a QR code that sign a device in')
    .option('--key <file>', "the SSH key to sign with (default: ssh-agent's, then those in ~/.ssh)")
    .option('--token', 'print only a bearer token, for scripts')
    .action(async (options) => (await importLogin()).runLogin(options));

  const device = program.command('device').description('list your devices and sign them out');
  addJsonCommand(device, 'list', 'list your signed-in devices').action(async (options) =>
    (await importLogin()).listDevices(options),
  );
  addRemoteCommand(device, 'remove <id>', 'sign one device out').action(async (id, options) =>
    (await importLogin()).removeDevice(id, options),
  );

  addJsonCommand(program, 'doctor', 'check this machine and the server, and say what to fix').action(async (options) =>
    (await import('../commands/doctor.ts')).runDoctor(options),
  );
}
