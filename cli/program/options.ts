// The options that commands share.
import { type Command, InvalidArgumentError, Option } from 'commander';

export const createIntegerParser = (min: number, max: number) => (text: string) => {
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
};

export const createHomeOption = () =>
  new Option('--home <dir>', "Magenta's files on this machine (default: ~/.magenta)").env('MAGENTA_HOME');

/** Adds a command with the options --server and --home. */
export const addRemoteCommand = (parent: Command, usage: string, description: string): Command =>
  parent
    .command(usage)
    .description(description)
    .addOption(
      new Option('--server <url>', 'the server (default: the one running here, or the last signed in to)').env(
        'MAGENTA_SERVER',
      ),
    )
    .addOption(createHomeOption());

export const addJsonCommand = (parent: Command, usage: string, description: string): Command =>
  addRemoteCommand(parent, usage, description).option('--json', 'print JSON');
