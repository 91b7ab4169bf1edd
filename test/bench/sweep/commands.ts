// Times each command from its start to its exit.
import { createProgram } from '../../../cli/program/program.ts';
import { slugs } from '../support/history.ts';
import { writeTranscript } from '../support/transcript.ts';
import { createRouteTimer } from './routes.ts';

const listCommandNames = (parent) =>
  parent.commands.flatMap((command) =>
    command.commands.length > 0 ? listCommandNames(command).map((name) => `${command.name()} ${name}`) : command.name(),
  );
export const commandNames = listCommandNames(createProgram());

/** Returns a function that times `commandLine`, and resolves with its stdout, parsed if the line has `--json`. */
export const createCommandTimer =
  ({ server, timed }) =>
  async (commandLine, options) => {
    const name = commandNames.find((candidate) => `${commandLine} `.startsWith(`${candidate} `));
    const { stdout } = await timed(`magenta ${name}`, () =>
      server.run(commandLine.split(' '), { input: '', ...options }),
    );
    return commandLine.includes('--json') ? JSON.parse(stdout) : stdout;
  };

export async function measureCommands(context) {
  const { random, slug, remote } = context;
  const runCommand = createCommandTimer(context);
  const transcript = await writeTranscript(context.scope, 100);
  for (const commandLine of [
    'login',
    'device list',
    'mood list',
    `say ${slug} hello`,
    `tail ${slug} --no-follow`,
    `search ${random.words(2)}`,
    `stop ${slug}`,
    `settings set hopLimit 3 --mood ${slug}`,
    'settings list',
    `settings unset hopLimit --mood ${slug}`,
    'settings history',
    'usage',
    `summary ${slug}`,
    'era list',
    'era name Today',
    'az5 --lift',
    'ban ken --lift',
    'kick ken',
    `watch list ${slug}`,
    'watch webhook',
    `import ${transcript} --mood ${slug}`,
    `mood archive ${slug}`,
    `mood unarchive ${slug}`,
    `mood rename ${slugs[500]} Renamed`,
  ])
    await runCommand(commandLine);
  await runCommand('mcp', { input: `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' })}\n` });
  await runCommand('doctor', { reject: false });
  await runCommand(`device remove ${(await context.server.call('/api/devices', {})).device}`);
  await runCommand(`watch remove ${slug} ${(await runCommand(`watch add ${slug} --json 0 9 1 1 * Hello`)).id}`);

  const root = await runCommand(`mood create --json ${random.hex()}`);
  await runCommand(`repo add ${root.slug} ${remote} --yes`);
  await runCommand(`repo list ${root.slug}`);
  const thread = (await runCommand(`thread open ${root.slug} --json Fix`)).slug;
  await context.workIn((await runCommand(`worktree ${thread} --json`)).path);
  await runCommand(`push ${thread}`);
  for (const action of ['start sleep 60', 'list', 'logs', 'stop'])
    await runCommand(`preview ${action} --mood ${thread}`);
  await runCommand(`thread close ${thread}`);
  await runCommand(`restore ${thread}`);
  await runCommand(`thread reopen ${thread}`);
  await runCommand(`thread move ${thread} ${slug}`);
}

/** These commands read the whole record, so their duration is linear in its size. */
export const wholeRecordCommands = ['backup', 'export', 'redact', 'verify'].map((name) => `magenta ${name}`);

export async function measureWholeRecordCommands(context) {
  const runCommand = createCommandTimer(context);
  await createRouteTimer(context)('POST /api/backups/prepare');
  await runCommand('backup');
  await runCommand('export', { stdout: 'ignore' });
  await runCommand('redact', { input: context.old.text.slice(0, 40) });
  await runCommand('verify');
}
