// The settings of an embedded agent's runner.
import { mkdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { Agent, Config } from '../../protocol/config/config.ts';
import type { RunnerSettings } from '../../runner/runner.ts';
import { pickBaseEnvironment } from '../../system/environment.ts';
import { createTrustedResolver, findRealPath } from '../../system/paths.ts';
import type { SandboxSupport } from '../../system/sandbox/detect.ts';
import { extendSandbox, type Sandbox } from '../../system/sandbox/sandbox.ts';
import { listProgramPaths } from '../../system/sandbox/toolchains.ts';
import type { Home } from '../home.ts';
import { resolveAgent } from './agent-environment.ts';
import { buildConfinement } from './sandboxes.ts';

/** With one of these in its `env`, an agent's Claude Code does not need the owner's login. */
const credentialVariable = /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_TOKEN|USE_\w+))$/;

/** Whether the agent's Claude Code has no credential but the login of the account that runs the server. */
export const needsOwnerLogin = (agent: Agent): boolean =>
  !Object.keys(resolveAgent(agent, process.env).agent.env).some((name) => credentialVariable.test(name));

/** The files that magenta.yaml names for the agent's programs: each program, its scripts, and the deploy key. */
function listConfiguredFiles({ command = [], commands, mcpServers, env }: Agent, { writePaths }: Sandbox): string[] {
  const serverWords = Object.values(mcpServers).flatMap((server) =>
    'url' in server ? [] : [server.command, ...server.args],
  );
  const programs = [...command, ...Object.values(commands).flat(), ...serverWords].filter(
    (word) => isAbsolute(word) && findRealPath(word) && statSync(word).isFile(),
  );
  const resolvePath = createTrustedResolver(writePaths);
  return [
    ...programs.flatMap((file) => listProgramPaths(file, resolvePath)),
    ...(env.MAGENTA_GIT_KEY_FILE ? [env.MAGENTA_GIT_KEY_FILE] : []),
  ];
}

/** `support` is undefined if the sandbox is off. */
export function buildRunnerSettings(
  home: Home,
  config: Config,
  configuredAgent: Agent,
  support: SandboxSupport | undefined,
): RunnerSettings {
  const { agent, secrets } = resolveAgent(configuredAgent, process.env);
  const { CLAUDE_CONFIG_DIR: ownerConfigDirectory, CLAUDE_CODE_OAUTH_TOKEN: ownerToken } = process.env;
  const sandboxHome = home.getAgentHome(agent.name);
  // Also without a sandbox, so that Claude Code does not find the owner's account by itself.
  const configDirectory = agent.env.CLAUDE_CONFIG_DIR ?? join(sandboxHome, '.claude');
  mkdirSync(sandboxHome, { recursive: true, mode: 0o700 });
  const confinement = support && buildConfinement(home, config, support, sandboxHome, agent.env);
  const env = { ...(confinement ?? agent).env, CLAUDE_CONFIG_DIR: configDirectory };
  return {
    agent: { ...agent, env },
    secrets: ownerToken ? [...secrets, ownerToken] : secrets,
    sandbox:
      confinement &&
      extendSandbox(confinement.sandbox, {
        readPaths: listConfiguredFiles(agent, confinement.sandbox),
        writePaths: [configDirectory],
      }),
    owner: {
      configDirectory: ownerConfigDirectory || join(homedir(), '.claude'),
      env: {
        ...pickBaseEnvironment(process.env),
        ...(ownerConfigDirectory && { CLAUDE_CONFIG_DIR: ownerConfigDirectory }),
      },
      lendsLogin: needsOwnerLogin(configuredAgent),
      token: ownerToken || undefined,
    },
  };
}
