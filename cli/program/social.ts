import { Argument, type Command } from 'commander';
import { addJsonCommand, createIntegerParser } from './options.ts';

const importSocial = () => import('../commands/social.ts');

export function addSocialCommands(program: Command): void {
  const social = program.command('social').description('oversee an agent that is on Bluesky or Moltbook');
  const addCommand = (usage: string, description: string) =>
    addJsonCommand(social, usage, description).option('--agent <name>', 'which one, if several have a `social:` block');
  const addListCommand = (usage: string, description: string) =>
    addCommand(usage, description).option('--limit <n>', 'how many', createIntegerParser(1, 100), 20);
  const createStateArgument = () => new Argument('<state>').choices(['on', 'off']);

  addCommand('status', 'show its hat, pressures and cooldowns').action(async (options) =>
    (await importSocial()).showStatus(options),
  );
  addListCommand('outbox', 'list its drafts with their whole text, newest first')
    .option('--state <state>', 'only those in this state, such as awaiting')
    .action(async (options) => (await importSocial()).listDrafts(options));
  addCommand('approve <draft>', 'as a trusted person, let a draft be published').action(async (id, options) =>
    (await importSocial()).approveDraft(id, options),
  );
  addCommand('reject <draft> [reason...]', 'as a trusted person, refuse a draft').action(async (id, reason, options) =>
    (await importSocial()).rejectDraft(id, reason, options),
  );
  addCommand('publishing', 'as an admin, let it publish without approval, or no longer')
    .addArgument(createStateArgument())
    .action(async (state, options) => (await importSocial()).setPublishing(state === 'on', options));
  addCommand('quiet', 'as a trusted person, start seven quiet hours on Bluesky, or end them')
    .addArgument(createStateArgument())
    .action(async (state, options) => (await importSocial()).setQuiet(state === 'on', options));
  addCommand('resume-moltbook', 'as an admin, allow one more try after unsolved challenges').action(async (options) =>
    (await importSocial()).resumeMoltbook(options),
  );
  addListCommand('postmortems', 'list how its commits ended, newest first').action(async (options) =>
    (await importSocial()).listPostmortems(options),
  );
}
