import { renderUnicodeCompact } from 'uqr';
import { createClient } from '../../protocol/client/client.ts';
import { getErrorCode } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import { type ConnectionOptions, resolveConnection, saveCredentials, withClient } from '../connection.ts';
import { signIn } from '../sign-in.ts';
import { formatLocalTime, printLine, printList, stripControlCharacters } from '../terminal.ts';

export async function runLogin(options: ConnectionOptions & { key?: string; token?: boolean }): Promise<void> {
  const { home, server, ownerToken } = resolveConnection(options);
  const purpose = options.token ? 'token' : 'link';
  const {
    name,
    link = '',
    token,
  } = await signIn(server, purpose, options.key).catch((error) => {
    // The account that runs the server needs no SSH key.
    if (ownerToken && !options.key && getErrorCode(error) === 'unknown_key')
      return createClient(server, ownerToken).localGrant(purpose);
    throw error;
  });
  if (token) return printLine(token);
  if (!ownerToken) saveCredentials(home, server);
  printLine(
    `To sign in as ${stripControlCharacters(name)}, open this link and confirm. It works once, within ${limits.loginLinkMinutes} minutes.\n`,
  );
  printLine(`  ${stripControlCharacters(link)}\n`);
  printLine(renderUnicodeCompact(link, { border: 2 }));
}

export async function listDevices(options: ConnectionOptions & { json?: boolean }): Promise<void> {
  const { devices } = await withClient(options, (client) => client.devices());
  printList(
    devices,
    options.json,
    ({ id, label, lastSeenAt, current }) => [
      id,
      label,
      `last seen ${formatLocalTime(lastSeenAt)}`,
      current ? '(this one)' : '',
    ],
    'No device is signed in. `magenta login` signs one in.',
  );
}

export async function removeDevice(id: string, options: ConnectionOptions): Promise<void> {
  await withClient(options, (client) => client.signOut(id));
  printLine('Signed out.');
}
