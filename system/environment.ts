export type Environment = Record<string, string | undefined>;

const baseVariable =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TERM|TZ|LANG|LC_\w+|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK|SSL_CERT_(FILE|DIR)|NODE_(EXTRA_CA_CERTS|COMPILE_CACHE)|(HTTPS?|NO|ALL)_PROXY|GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|SSL_CA\w+|SSH_COMMAND))$/i;

/** The non-empty variables of `env` whose name satisfies `isIncluded`. */
export const pickVariables = (env: Environment, isIncluded: (name: string) => boolean): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && isIncluded(name) ? [[name, value]] : [])),
  );

/** What a child needs to run as this user. Any other variable may hold a secret, or mislead git as GIT_DIR does. */
export const pickBaseEnvironment = (env: Environment): Record<string, string> =>
  pickVariables(env, (name) => baseVariable.test(name));
