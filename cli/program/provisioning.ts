import { type Command, Option } from 'commander';
import { createHomeOption } from './options.ts';

const importMembers = () => import('../provisioning/members.ts');
const importSecrets = () => import('../provisioning/secrets.ts');

/** Adds a command that operates on this machine's files, and needs no running server. */
const addLocalCommand = (parent: Command, usage: string, description: string): Command =>
  parent.command(usage).description(description).addOption(createHomeOption());

const collectValues = (value: string, previousValues: string[] = []): string[] => [...previousValues, value];

export function addProvisioningCommands(program: Command): void {
  const person = program.command('person').description('add and remove people in magenta.yaml');
  addLocalCommand(person, 'add <name>', 'add a person, or give one more keys or rights')
    .option('--key <key>', 'an SSH public key, or a file of them; may be repeated', collectValues)
    .option('--trusted', "may wake an agent's full tools, and has a shell")
    .option('--shell', 'may run code in the workbench')
    .option('--admin', 'may moderate')
    .option('--wiki <account>', "their wiki account's name, or its user id")
    .option('--git-name <name>', 'the author of their commits')
    .option('--git-email <address>', 'the address in their commits')
    .action(async (name, options) => (await importMembers()).addPerson(name, options));
  addLocalCommand(person, 'remove <name>', 'remove a person; what they said stays').action(async (name, options) =>
    (await importMembers()).removeMember('people', name, options),
  );

  const agent = program.command('agent').description('add and remove agents in magenta.yaml');
  addLocalCommand(agent, 'add <name>', 'add an agent, with a uid of its own')
    .option('--harness <harness>', 'the program that runs the model (default: claude-code)')
    .option('--model <model>', "the model (default: the harness's own choice)")
    .option(
      '--secret <variable[=secret]>',
      'set a variable from a secret; may be repeated (default: ANTHROPIC_API_KEY)',
      collectValues,
    )
    .action(async (name, options) => (await importMembers()).addAgent(name, options));
  addLocalCommand(agent, 'remove <name>', 'remove an agent; its home and its work stay').action(async (name, options) =>
    (await importMembers()).removeMember('agents', name, options),
  );

  const secret = program.command('secret').description("keep a host's model keys and git credentials, as root");
  addLocalCommand(secret, 'set <name>', 'set a secret from standard input, or ask for it').action(
    async (name, options) => (await importSecrets()).setSecret(name, options),
  );
  addLocalCommand(secret, 'list', 'list the secrets and who gets each, without their values')
    .option('--json', 'print JSON')
    .action(async (options) => (await importSecrets()).listSecrets(options));
  addLocalCommand(secret, 'remove <name>', 'remove a secret').action(async (name, options) =>
    (await importSecrets()).removeSecret(name, options),
  );

  addLocalCommand(
    program,
    'import-inventory <file>',
    'add the people and agents of an Ansible inventory to magenta.yaml',
  )
    .option('--dry-run', 'only say what would be added and skipped')
    .option('--json', 'print JSON')
    .action(async (file, options) =>
      (await import('../provisioning/import-inventory.ts')).importInventory(file, options),
    );

  addLocalCommand(
    program,
    'adopt <container> <directory>',
    "copy an old container's directory, verify it, and stop the container",
  )
    .addOption(new Option('--mood <slug>', "copy it into this Mood's directory").conflicts('agent'))
    .option('--agent <name>', "copy it into this agent's home")
    .action(async (container, directory, options) =>
      (await import('../provisioning/adopt.ts')).adoptDirectory(container, directory, options),
    );
}
