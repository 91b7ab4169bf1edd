import type { Command } from 'commander';
import { createIntegerParser } from './options.ts';

const importHost = () => import('../hosted/host.ts');
const importWorkers = () => import('../hosted/workers.ts');
const importSsh = () => import('../hosted/ssh.ts');

export function addHostCommands(program: Command): void {
  program
    .command('ssh-config <domain>')
    .description("print the block for ~/.ssh/config that gives `ssh sshrouter@<name> <mood>` a host's workbench")
    .option('--name <name>', "what to call the host (default: the domain's first part)")
    .option('--port <n>', "the router's port", createIntegerParser(1, 65_535), 2240)
    .action(async (domain, options) => (await importSsh()).printSshConfig(domain, options));

  program
    .command('plan')
    .description('on a host, as root: show what the host worker would change')
    .option('--config <file>', 'a draft to try instead of magenta.yaml')
    .option('--json', 'print JSON')
    .action(async (options) => (await importHost()).showPlan(options));

  program
    .command('host')
    .description("a host's service: keep the machine matching magenta.yaml")
    .action(async () => (await importHost()).runHostService());

  program
    .command('control')
    .description("a host's service: the server")
    .action(async () => (await import('../hosted/control.ts')).runControlService());

  // The entry points in the containers.
  const hidden = { hidden: true };
  program.command('runner', hidden).action(async () => (await importWorkers()).runRunner());
  program.command('check-harness', hidden).action(async () => (await importWorkers()).checkOwnHarness());
  program.command('keeper', hidden).action(async () => (await importWorkers()).runKeeper());
  program.command('workbench', hidden).action(async () => (await import('../hosted/workbench.ts')).runWorkbench());
  program.command('no-such-mood <word>', hidden).action(async (word) => (await importSsh()).reportUnknownMood(word));
}
