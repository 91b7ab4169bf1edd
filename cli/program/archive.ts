import { type Command, Option } from 'commander';
import { MagentaError } from '../../protocol/errors.ts';
import { addJsonCommand, addRemoteCommand, createHomeOption, createIntegerParser } from './options.ts';

const importMaintenance = () => import('../archive/maintenance.ts');
const agentHelp = "whom the model's words are credited to (default: the first agent)";
const createResticOption = (help: string) => new Option('--restic <repository>', help).env('MAGENTA_RESTIC');

export function addArchiveCommands(program: Command): void {
  addJsonCommand(program, 'import <file>', 'import a Claude Code transcript, or an export')
    .option('--mood <mood>', 'where it goes (default for an export: the Moods that it names)')
    .option('--agent <name>', agentHelp)
    .option('--untrusted', "the transcript is someone else's, so agents must not take it as your instructions")
    .action(async (file, options) => (await import('../archive/import.ts')).importFile(file, options));

  addRemoteCommand(program, 'attach <mood> [session]', "follow a terminal's Claude Code session into a Mood, in public")
    .option('--agent <name>', agentHelp)
    .option('--yes', 'make it public without asking')
    .action(async (slug, session, options) =>
      (await import('../archive/attach.ts')).attachSession(slug, session, options),
    );

  addRemoteCommand(program, 'export', 'print every Mood and its events as JSON Lines')
    .option('--mood <mood>', 'only this Mood and its threads')
    .action(async (options) => (await import('../archive/export.ts')).exportRecord(options));

  addRemoteCommand(program, 'mcp', "serve the server's MCP tools over standard input and output").action(
    async (options) => (await import('../commands/mcp.ts')).runMcpBridge(options),
  );

  program
    .command('backup')
    .description('copy all that cannot be rebuilt, while the server runs or not')
    .addOption(createHomeOption())
    .option('--to <dir>', 'where backups are kept (default: backups/ in the home)')
    .option('--keep <n>', 'how many stay there', createIntegerParser(1, 10_000), 3)
    .addOption(createResticOption('also send it to this restic repository'))
    .option('--json', 'print JSON')
    .action(async (options) => (await import('../commands/backup.ts')).runBackup(options));

  addJsonCommand(
    program,
    'restore [mood] [id]',
    "list or restore a Mood's saved work; with --from, restore a whole server",
  )
    .option('--from <backup>', "a backup's directory, or with --restic a snapshot's id or `latest`")
    .addOption(createResticOption('the restic repository that has the snapshot'))
    .action(async (slug, id, options) => {
      if (Boolean(slug) === Boolean(options.from))
        throw new MagentaError(
          'bad_request',
          'Give either a Mood, for its saved work, or --from BACKUP, for a whole server.',
        );
      if (slug) return (await import('../commands/repos.ts')).restoreSavedWork(slug, id, options);
      return (await import('../commands/backup.ts')).runRestore(options);
    });

  addJsonCommand(program, 'verify', 'rebuild the projections from the log, and compare').action(async (options) =>
    (await importMaintenance()).verifyRecord(options),
  );

  addJsonCommand(program, 'redact', 'take the secret on standard input out of everything stored')
    .allowExcessArguments()
    .action(async (options, command) => (await importMaintenance()).redactSecret(command.args, options));
}
