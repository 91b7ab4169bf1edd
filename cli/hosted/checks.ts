// The checks of `magenta doctor` on a host. Each performs the real operation, and removes what it created.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { partitionAgents } from '../../host/desired-state.ts';
import { runScriptAsUser } from '../../host/exec.ts';
import { containerPaths, getContainerName, workbenchContainer, workbenchUser } from '../../host/layout.ts';
import { planHost, readDesiredState } from '../../host/plan.ts';
import { listMissingSecrets } from '../../host/settings.ts';
import type { Client } from '../../protocol/client/client.ts';
import { getKeyIdentity } from '../../protocol/config/config.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { HarnessCheck } from '../../runner/harness/harness.ts';
import { runProcess } from '../../system/run-process.ts';
import { createFailure, createOk, createWarning, type Finding } from '../findings.ts';
import { openHost } from './host.ts';
import { checkWeb } from './web-checks.ts';

type HostContext = ReturnType<typeof openHost>;

const workbenchAccount = { container: workbenchContainer, uid: workbenchUser.uid };

async function checkPlan({ machine, config, docker }: HostContext): Promise<Finding[]> {
  const desired = readDesiredState(machine, config);
  const { changes, problems } = await planHost(docker, desired);
  const pendingMessage = `Yet to do: ${changes.join('; ')}. If no turn is running, see \`journalctl -u magenta-host\`.`;
  return [
    ...problems.map((problem) =>
      (listMissingSecrets(desired).includes(problem) ? createWarning : createFailure)('host', problem),
    ),
    changes.length > 0 ? createWarning('plan', pendingMessage) : createOk('plan', 'nothing to change'),
  ];
}

async function checkSharedFiles({ config, docker }: HostContext): Promise<Finding[]> {
  const agents = partitionAgents(config).hosted.map(({ name, uid }) => ({ container: getContainerName(name), uid }));
  const probeDirectory = `${containerPaths.moods}/.doctor-${randomUUID()}`;
  const probeCreation = runScriptAsUser(
    docker,
    workbenchAccount,
    `umask 077; git init -q ${probeDirectory}; echo >${probeDirectory}/file`,
  );
  const checkAsEachUser = (check: string, script: string, advice: string) =>
    probeCreation
      .then(() => Promise.all([workbenchAccount, ...agents].map((user) => runScriptAsUser(docker, user, script))))
      .then(
        ({ length }) => createOk(check, `tried as ${length} ${length === 1 ? 'uid' : 'uids'}`),
        (error) => createFailure(check, `${getErrorMessage(error)} ${advice}`),
      );
  const findings = [
    await checkAsEachUser(
      'shared files',
      `echo >>${probeDirectory}/file`,
      "The container must run, and the Moods' disk must have ACLs.",
    ),
    await checkAsEachUser(
      'git trust',
      `git -C ${probeDirectory} rev-parse`,
      'Remove that container, and the host worker recreates it.',
    ),
  ];
  // If the removal fails, so did the creation, which is already reported.
  await runScriptAsUser(docker, workbenchAccount, `rm -rf ${probeDirectory}`).catch(() => {});
  return findings;
}

const checkHarnesses = ({ config, docker }: HostContext): Promise<Finding[]> =>
  Promise.all(
    partitionAgents(config).hosted.map(async ({ name, uid }): Promise<Finding> => {
      const output = await runScriptAsUser(
        docker,
        { container: getContainerName(name), uid },
        'magenta check-harness 2>/dev/null',
      );
      const { status, detail }: HarnessCheck = JSON.parse(output);
      const advice = status === 'warning' ? ' On a host, `magenta secret set` gives it one.' : '';
      // Only a warning: a failure rolls an upgrade back, and a missing harness is not a defect of the release.
      return (status === 'ok' ? createOk : createWarning)(`agent ${name}`, detail + advice);
    }),
  );

async function checkSsh({ machine, config: { host } }: HostContext): Promise<Finding> {
  const scan = await runProcess('ssh-keyscan', ['-t', 'ed25519', '-p', `${host.sshPort}`, '127.0.0.1'], {
    reject: false,
  });
  if (!scan.stdout)
    return createFailure('ssh', `Nothing answers on port ${host.sshPort}. See \`docker logs ${workbenchContainer}\`.`);
  return scan.stdout.includes(getKeyIdentity(readFileSync(`${machine.layout.sshHostKey}.pub`, 'utf8')))
    ? createOk('ssh', `the router answers on port ${host.sshPort}`)
    : createFailure('ssh', `Another sshd has port ${host.sshPort}. Move it, or set host.sshPort in magenta.yaml.`);
}

export async function checkHost(owner: Client): Promise<Finding[]> {
  const context = openHost();
  const runInWorkbench = (script: string) => runScriptAsUser(context.docker, workbenchAccount, script);
  const checks = [
    checkPlan(context),
    checkSharedFiles(context),
    checkHarnesses(context),
    checkSsh(context),
    checkWeb(context.config.host, owner, runInWorkbench),
  ];
  return (
    await Promise.all(checks.map((check) => check.catch((error) => createFailure('host', getErrorMessage(error)))))
  ).flat();
}
