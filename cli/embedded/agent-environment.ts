import type { Agent } from '../../protocol/config/config.ts';
import { buildGitIdentityEnvironment, type GitIdentity } from '../../protocol/config/git-identity.ts';
import { expandReferences, listReferences } from '../../protocol/variable-references.ts';
import { isSecretName } from '../../redaction/secret-names.ts';
import type { RunnerSettings } from '../../runner/runner.ts';
import { pickBaseEnvironment, pickVariables } from '../../system/environment.ts';

/** The variables that configure Claude Code's provider. The owner's login is not inherited: see `OwnerAccount`. */
const claudeVariable = /^(ANTHROPIC_\w+|CLAUDE_CODE_DISABLE_\w+|DISABLE_(TELEMETRY|ERROR_REPORTING))$/;

const modelCredentials = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'];

/** A path, or a URL with no credential in it, is no secret. */
const isPathOrPublicUrl = (value: string): boolean => /^(\/|https?:\/\/[^@]*$)/.test(value);

/**
 * Expands the fields of `git`. An empty credential stays empty. Any other empty field is dropped, so that its default
 * applies.
 */
export const resolveGitIdentity = (git: GitIdentity, env: NodeJS.ProcessEnv): GitIdentity =>
  Object.fromEntries(
    Object.entries(git)
      .map(([name, value]) => [name, expandReferences(value, env)])
      .filter(([name, value]) => value || name === 'token' || name === 'deployKey'),
  );

/** Returns `agent` with its complete environment, and the secret values to redact. */
export function resolveAgent(agent: Agent, env: NodeJS.ProcessEnv): RunnerSettings {
  const expanded = Object.entries(agent.env).map(([name, value]) => [name, expandReferences(value, env)]);
  const configuredEnv = pickVariables(Object.fromEntries(expanded), () => true);
  // An agent with a credential of its own must not fall back on, or be billed to, the user's, even if it is empty.
  // `NAME: ${NAME}` only passes the user's on.
  const hasOwnCredential = modelCredentials.some(
    (name) => name in configuredEnv || (name in agent.env && agent.env[name] !== `\${${name}}`),
  );
  const inherited = pickVariables(
    env,
    (name) => claudeVariable.test(name) && !(hasOwnCredential && modelCredentials.includes(name)),
  );
  const {
    name = agent.name,
    email = `${agent.name}@magenta.invalid`,
    ...credential
  } = resolveGitIdentity(agent.git ?? {}, env);
  const git = buildGitIdentityEnvironment({ name, email, ...credential });
  // A variable that `agent.env` leaves empty is unset, and not inherited.
  const defaults = pickVariables({ ...pickBaseEnvironment(env), ...inherited }, (name) => !(name in agent.env));
  const agentEnv = { ...defaults, ...git, ...configuredEnv };

  const secrets = Object.entries(agentEnv)
    .filter(([name, value]) => isSecretName(name) || (agent.env[name]?.includes('${') && !isPathOrPublicUrl(value)))
    .flatMap(([, value]) => value || []);

  function expandAndCollectSecrets(values: Record<string, string>): Record<string, string> {
    for (const [name, value] of Object.entries(values)) {
      const references = listReferences(value);
      const parts = references.length === 0 && isSecretName(name) ? [value] : references;
      secrets.push(...parts.map((part) => expandReferences(part, env)).filter((part) => !isPathOrPublicUrl(part)));
    }
    return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expandReferences(value, env)]));
  }
  const mcpServers = Object.entries(agent.mcpServers).map(([name, server]) => [
    name,
    'url' in server
      ? { ...server, headers: expandAndCollectSecrets(server.headers) }
      : { ...server, env: expandAndCollectSecrets(server.env) },
  ]);
  return { agent: { ...agent, social: undefined, env: agentEnv, mcpServers: Object.fromEntries(mcpServers) }, secrets };
}
