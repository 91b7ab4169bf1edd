// The Claude login of the account that runs `magenta up`. A harness gets its access token alone: neither the refresh
// token nor the profile, from which Claude Code would put the owner's e-mail address into the model's context.

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { runProcess } from '../../../system/run-process.ts';
import type { OwnerAccount } from '../harness.ts';
import { getClaudeProgram } from './program.ts';

const StoredLogin = z.object({ claudeAiOauth: z.object({ accessToken: z.string(), expiresAt: z.number().nullish() }) });
const ConsoleLogin = z.object({ primaryApiKey: z.string() });

/** Claude Code refreshes a token only when it expires within this time. */
const refreshMarginMs = 5 * 60_000;
const commandTimeoutMs = 30_000;

/** Resolves with undefined if the text is missing, or is not the JSON that `schema` describes. */
const parseIfValid = <T>(text: Promise<string>, schema: z.ZodType<T>): Promise<T | undefined> =>
  text.then((json) => schema.parse(JSON.parse(json))).catch(() => undefined);

async function readStoredLogin({ configDirectory, env }: OwnerAccount) {
  const keychainQuery = ['find-generic-password', '-s', 'Claude Code-credentials', '-w'];
  const text =
    process.platform === 'darwin'
      ? runProcess('security', keychainQuery, { env, timeout: commandTimeoutMs }).then(({ stdout }) => stdout)
      : readFile(join(configDirectory, '.credentials.json'), 'utf8');
  return (await parseIfValid(text, StoredLogin))?.claudeAiOauth;
}

/** The owner's current access token, or undefined if they have no subscription login. */
async function findOwnerToken(owner: OwnerAccount): Promise<string | undefined> {
  if (owner.token) return owner.token;
  const login = await readStoredLogin(owner);
  if (!login?.expiresAt || login.expiresAt - Date.now() > refreshMarginMs) return login?.accessToken;
  // This command refreshes the stored login, under the lock that the owner's own sessions use.
  await runProcess(getClaudeProgram(), ['auth', 'status'], {
    cwd: owner.configDirectory,
    env: { ...owner.env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    stdin: 'ignore',
    timeout: commandTimeoutMs,
    reject: false,
  });
  return (await readStoredLogin(owner))?.accessToken;
}

/** The variables that sign a harness in as the owner. Empty if the agent has its own credential, or there is no login. */
export async function readLoginVariables(owner: OwnerAccount | undefined): Promise<Record<string, string>> {
  if (!owner?.lendsLogin) return {};
  const token = await findOwnerToken(owner);
  if (token) return { CLAUDE_CODE_OAUTH_TOKEN: token };
  const settingsFile = join(owner.env.CLAUDE_CONFIG_DIR ?? join(owner.configDirectory, '..'), '.claude.json');
  const consoleLogin = await parseIfValid(readFile(settingsFile, 'utf8'), ConsoleLogin);
  return consoleLogin ? { ANTHROPIC_API_KEY: consoleLogin.primaryApiKey } : {};
}
