import { expect, onTestFinished } from 'vitest';
import { buildLayout } from '../../host/layout.ts';
import { createClient } from '../../protocol/client/client.ts';
import { createSshKey } from '../support/people.ts';
import { createTempDirectory } from '../support/temp-files.ts';

const login = 'sshrouter@hunter';
const asGrace = { as: 'grace' };

export function testRevocation(test, host) {
  const canLogIn = async (person) => (await host.ssh([login, 'true'], { as: person })).exitCode === 0;
  const waitForLogin = () => expect.poll(() => canLogIn('grace')).toBe(true);
  const readToken = () => host.sh('printenv MAGENTA_TOKEN', asGrace);
  const isAccepted = async (token) =>
    (await host.ssh(['-T', login, 'MAGENTA_TOKEN=$(cat) magenta mood list'], { input: token })).exitCode === 0;
  /** Resolves with a token of grace once control and the host worker agree on its generation. */
  async function waitForToken() {
    let token = '';
    async function isCurrentTokenAccepted() {
      token = await readToken();
      return isAccepted(token);
    }
    await expect.poll(isCurrentTokenAccepted).toBe(true);
    return token;
  }
  async function openSession() {
    const connection = host.ssh([login, 'echo in; cat'], asGrace);
    onTestFinished(() => void connection.kill());
    await new Promise((resolve) => connection.stdout.once('data', resolve));
    return { connection };
  }
  async function liftBan() {
    await host.post('/api/people/grace/ban', { on: false });
    await waitForLogin();
  }

  test('a workbench token is refused at the public URL, and is revoked permanently by a kick or the removal of its key', async () => {
    const firstToken = await waitForToken();
    await expect(createClient(host.url, firstToken).me()).rejects.toMatchObject({ code: 'sign_in_required' });

    await host.post('/api/people/grace/kick');
    expect(await isAccepted(firstToken)).toBe(false);
    const secondToken = await waitForToken();

    const { line } = await createSshKey(createTempDirectory(), 'replacement');
    host.configure(({ people }) => Object.assign(people[1], { keys: [line] }));
    onTestFinished(() => host.configure());
    await expect.poll(() => isAccepted(secondToken)).toBe(false);
    host.configure();
    await waitForToken();
    expect([await isAccepted(firstToken), await isAccepted(secondToken)]).toEqual([false, false]);
  }, 180_000);

  test("a removed person's processes are killed, and another person's window in their tmux server is not", async () => {
    const listSleeps = async () => (await host.sh("ps -eo args | grep '^sleep 900' | sort")).split('\n');
    await host.sh('tmux new-session -d -s grace "sleep 9001"', asGrace);
    await host.sh(`setsid nohup sh -c 'trap "" TERM; env -i sleep 9002; true' >/dev/null 2>&1 </dev/null &`, asGrace);
    await host.sh('tmux new-session -d -s ada "sleep 9003"');
    onTestFinished(() => host.sh('tmux kill-server').then(() => {}));
    await expect.poll(listSleeps).toEqual(['sleep 9001', 'sleep 9002', 'sleep 9003']);

    host.configure(({ people }) => people.splice(1, 1));
    onTestFinished(() => {
      host.configure();
      return waitForLogin();
    });
    await expect.poll(listSleeps).toEqual(['sleep 9003']);
  });

  test('a ban reports that SSH may be open while the host worker is stopped, and closes it when the worker starts', async () => {
    const { connection } = await openSession();
    await host.stop('host');
    const response = await host.post('/api/people/grace/ban', { on: true }).catch((error) => error.message);
    host.start('host');
    expect(response).toMatch(/SSH access may still be open: The host worker/);
    expect((await connection).exitCode).toBe(255);
    await liftBan();
  });

  test('a ban closes SSH on a full disk, and persists across a restart of the host worker', async () => {
    const { settings } = buildLayout();
    const runAsRoot = (script) => host.run(['sh', '-ec', script], { reject: true });
    /** The workbench is restarted, so that its bind mount follows the change of `settings`. */
    async function remountSettings(script) {
      await host.stop('host');
      await runAsRoot(script);
      await host.docker('restart', 'workbench');
      host.start('host');
      await host.waitUntilSettled();
    }
    await host.waitUntilSettled();
    await remountSettings(
      `cp -a ${settings} /run/settings; mount -t tmpfs -o size=1m,mode=700 tmpfs ${settings}; cp -a /run/settings/. ${settings}`,
    );
    onTestFinished(async () => {
      await remountSettings(`umount --lazy ${settings}; rm -r /run/settings`);
      await liftBan();
    }, 120_000);
    await waitForLogin();
    const { connection } = await openSession();
    expect((await host.run(['dd', 'if=/dev/zero', `of=${settings}/filler`, 'bs=4k'])).stderr).toContain(
      'No space left',
    );

    await host.post('/api/people/grace/ban', { on: true });
    expect([await canLogIn('grace'), await canLogIn('ada')]).toEqual([false, true]);
    expect((await connection).exitCode).toBe(255);
    expect((await runAsRoot(`cat ${buildLayout().banned}`)).stdout).toContain('grace');
    // The list of open connections does not depend on the disk either.
    expect(await host.docker('exec', 'workbench', 'stat', '-fc', '%T', '/run/sessions')).toBe('tmpfs');

    await host.stop('host');
    host.start('host');
    await expect.poll(async () => JSON.stringify(await host.getStatus())).toContain('ENOSPC');
    await expect.poll(() => host.post('/api/people/grace/ban', { on: true })).toEqual({});
    expect(await canLogIn('grace')).toBe(false);
  }, 240_000);
}
