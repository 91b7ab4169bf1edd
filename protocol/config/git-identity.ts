import { z } from 'zod';

const SingleLine = z
  .string()
  .trim()
  .regex(/^\P{Cc}+$/u, 'expected one line of text');

/** The git author and credentials of the keeper or an agent. */
export const GitIdentity = z.strictObject({
  name: SingleLine.optional().describe('The author of commits.'),
  email: SingleLine.optional(),
  token: SingleLine.optional().describe('An access token, sent to `host` and nowhere else.'),
  host: z
    .string()
    .trim()
    .toLowerCase()
    .regex(
      /^((https:\/\/)?[a-z0-9][a-z0-9.-]*|http:\/\/(localhost|127\.0\.0\.1))(:\d+)?\/?$/,
      'expected a host such as github.com. Plain http:// is only for localhost',
    )
    .optional()
    .describe('Where the token is good. By default, github.com.'),
  username: SingleLine.optional().describe('Sent with the token. By default, x-access-token.'),
  deployKey: SingleLine.optional().describe('The path of an SSH private key, outside the Moods.'),
});
export type GitIdentity = z.infer<typeof GitIdentity>;

/**
 * Returns the environment variables that make git use `identity`. The token is only in the environment: it is in no
 * URL, argument or file, and is not passed to other credential helpers. An empty `token` or `deployKey` disables
 * authentication: git does not fall back to the account's own credentials.
 */
export function buildGitIdentityEnvironment(identity: GitIdentity): Record<string, string> {
  const { name, email, token, host = 'github.com', username = 'x-access-token', deployKey } = identity;
  const helperKey = `credential.${host.includes('://') ? '' : 'https://'}${host.replace(/\/$/, '')}.helper`;
  return {
    GIT_TERMINAL_PROMPT: '0',
    ...(name && { GIT_AUTHOR_NAME: name, GIT_COMMITTER_NAME: name }),
    ...(email && { GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_EMAIL: email }),
    ...(token !== undefined && {
      MAGENTA_GIT_USERNAME: username,
      MAGENTA_GIT_TOKEN: token,
      GIT_CONFIG_COUNT: '2',
      // An empty value resets the list of credential helpers.
      GIT_CONFIG_KEY_0: helperKey,
      GIT_CONFIG_VALUE_0: '',
      GIT_CONFIG_KEY_1: helperKey,
      GIT_CONFIG_VALUE_1: `!f() { test "$1" != get || printf 'username=%s\\npassword=%s\\n' "$MAGENTA_GIT_USERNAME" "$MAGENTA_GIT_TOKEN"; }; f`,
    }),
    ...(deployKey !== undefined && {
      MAGENTA_GIT_KEY_FILE: deployKey || '/dev/null',
      GIT_SSH_COMMAND:
        'ssh -i "$MAGENTA_GIT_KEY_FILE" -o IdentitiesOnly=yes -o BatchMode=yes -o StrictHostKeyChecking=accept-new',
    }),
  };
}
