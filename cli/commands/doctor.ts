import { accessSync, constants, existsSync } from 'node:fs';
import { hostHome } from '../../host/layout.ts';
import { type Client, createClient } from '../../protocol/client/client.ts';
import type { Agent, Config } from '../../protocol/config/config.ts';
import { harnessCapabilities } from '../../protocol/config/harness.ts';
import { getErrorCode, getErrorMessage } from '../../protocol/errors.ts';
import { version } from '../../protocol/version.ts';
import { checkHarness } from '../../runner/harness/check.ts';
import { readDiskUsage } from '../../system/disk-usage.ts';
import { runProcess } from '../../system/run-process.ts';
import type { SandboxSupport } from '../../system/sandbox/detect.ts';
import { readConfig } from '../config-file.ts';
import { type ConnectionOptions, resolveConnection } from '../connection.ts';
import { buildRunnerSettings } from '../embedded/runner-settings.ts';
import { findSandboxSupport } from '../embedded/sandboxes.ts';
import { createFailure, createOk, createWarning, type Finding } from '../findings.ts';
import type { Home } from '../home.ts';
import { printList } from '../terminal.ts';
import { checkWiki } from './doctor-wiki.ts';

async function checkPrograms(): Promise<Finding[]> {
  const git = await runProcess('git', ['--version'], { reject: false });
  const ssh = await runProcess('ssh-keygen', ['-?'], { reject: false });
  return [
    createOk('node', process.version),
    git.failed
      ? createFailure('git', 'Not found. Install git: threads and the look tier need it.')
      : createOk('git', git.stdout),
    ssh.code === 'ENOENT'
      ? createWarning('ssh-keygen', "Not found. Install OpenSSH's client, so that people can sign in with their keys.")
      : createOk('ssh-keygen', 'found'),
  ];
}

function checkStorage({ directory }: Home): Finding {
  try {
    accessSync(directory, constants.W_OK);
  } catch {
    return createFailure('home', `${directory} cannot be written. Run Magenta as the account that owns it.`);
  }
  const freeGigabytes = readDiskUsage(directory, 'record').freeBytes / 1e9;
  return freeGigabytes < 1
    ? createWarning('home', `${directory} has under 1 GB free. Free some disk space.`)
    : createOk('home', `${directory}, ${freeGigabytes.toFixed(0)} GB free`);
}

/** Runs the harness's own check, with the environment and the sandbox of a turn. */
async function checkAgent(
  home: Home,
  config: Config,
  configuredAgent: Agent,
  support?: SandboxSupport,
): Promise<Finding> {
  const { agent, sandbox, owner } = buildRunnerSettings(home, config, configuredAgent, support);
  const check = `agent ${agent.name}`;
  const result = await checkHarness(agent, { sandbox: sandbox?.unavailableReason ? undefined : sandbox, owner });
  return result.status === 'ok' &&
    harnessCapabilities[agent.harness].usesClaudeLogin &&
    owner?.lendsLogin &&
    config.people.length > 1
    ? createWarning(
        check,
        "It has only this account's Claude login, so it answers only the first admin. Give it ANTHROPIC_API_KEY.",
      )
    : { check, ...result };
}

function checkSandbox(support: SandboxSupport | undefined): Finding {
  if (!support)
    return createWarning('sandbox', 'Off. Agents, previews and set-up commands have all rights of this account.');
  return support.unavailableReason
    ? createFailure('sandbox', support.unavailableReason)
    : createOk('sandbox', support.program);
}

async function checkEmbedded(home: Home, config: Config): Promise<Finding[]> {
  const support = await findSandboxSupport(config);
  const agents = await Promise.all(config.agents.map((agent) => checkAgent(home, config, agent, support)));
  return [checkSandbox(support), ...agents];
}

async function checkInstallation(home: Home, owner: Client): Promise<Finding[]> {
  if (!existsSync(home.config))
    return [createWarning('home', `${home.directory} is not set up. \`magenta up\` does that.`)];
  let config: Config;
  try {
    config = readConfig(home.config);
  } catch (error) {
    return [checkStorage(home), createFailure('config', getErrorMessage(error))];
  }
  const summary = `people: ${config.people.length}, agents: ${config.agents.length}`;
  const modeFindings =
    home.directory === hostHome && config.host
      ? (await import('../hosted/checks.ts')).checkHost(owner)
      : checkEmbedded(home, config);
  return [checkStorage(home), createOk('config', summary), ...(await modeFindings), ...(await checkWiki(config.wiki))];
}

async function checkServer(server: string, token: string | undefined, mustBeRunning: boolean): Promise<Finding[]> {
  try {
    const health = await createClient(server, token).health();
    return [
      health.version === version
        ? createOk('server', server)
        : createWarning('server', `${server} is ${health.version}, and this command ${version}. Run one version.`),
      ...health.workers.map(({ name, online }) =>
        online
          ? createOk(`worker ${name}`, 'connected')
          : createFailure(`worker ${name}`, "Not connected. The server's output says why."),
      ),
    ];
  } catch (error) {
    if (mustBeRunning || getErrorCode(error) !== 'unreachable')
      return [createFailure('server', getErrorMessage(error))];
    return [createWarning('server', 'Not running. `magenta up` starts it.')];
  }
}

export async function runDoctor(options: ConnectionOptions & { json?: boolean }): Promise<void> {
  const { home, server, token } = resolveConnection(options);
  const checks = [
    checkPrograms(),
    checkInstallation(home, createClient(server, token)),
    checkServer(server, token, Boolean(options.server)),
  ];
  const findings = (await Promise.all(checks)).flat();
  printList(findings, options.json, ({ status, check, detail }) => [status, check, detail], '');
  if (findings.some(({ status }) => status === 'failed')) process.exitCode = 1;
}
