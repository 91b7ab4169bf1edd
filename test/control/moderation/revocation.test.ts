import { expect, test, vi } from 'vitest';
import { createClient } from '../../../protocol/client/client.ts';
import { MagentaError } from '../../../protocol/errors.ts';
import { fingerprintKey } from '../../../protocol/link/host.ts';
import { startBareControl } from '../../support/control.ts';
import { createSshKey, signInWith, team } from '../../support/people.ts';
import { createTempDirectory } from '../../support/temp-files.ts';

const isAccepted = (client) =>
  client.me().then(
    () => true,
    (error) => (error.code === 'sign_in_required' ? false : Promise.reject(error)),
  );

/** Starts control with grace, who has two keys, and returns each kind of credential that the first one gives her. */
async function startWithCredentials() {
  const directory = createTempDirectory();
  const [key, otherKey] = [await createSshKey(directory, 'first'), await createSshKey(directory, 'second')];
  const grace = { name: 'grace', trusted: true, keys: [key.line, otherKey.line] };
  const people = [team[0], grace];
  const bare = await startBareControl({ people });
  const connect = (token) => createClient(bare.url, token);
  const createWorkbenchClient = ({ line }, generation = 0) =>
    connect(bare.control.deriveWorkerKey({ is: 'shell', person: 'grace', key: fingerprintKey(line), generation }));
  const device = connect((await signInWith(bare.url, key, 'token')).token);
  const workbench = createWorkbenchClient(key);
  const clients = {
    device,
    workbench,
    appendOnlyOfDevice: connect((await device.appendOnlyToken()).token),
    appendOnlyOfWorkbench: connect((await workbench.appendOnlyToken()).token),
  };
  const linkCode = new URL((await signInWith(bare.url, key, 'link')).link).hash.slice(1);
  async function listAccepted() {
    const accepted = [];
    for (const [name, client] of Object.entries(clients)) if (await isAccepted(client)) accepted.push(name);
    if (await bare.owner.peekLink(linkCode).catch(() => false)) accepted.push('link');
    return accepted;
  }
  expect(await listAccepted()).toHaveLength(5);
  return { bare, people, grace, key, otherKey, createWorkbenchClient, listAccepted };
}

test("a removed key's credentials stay invalid when it is added again, and another key's stay valid", async () => {
  const { bare, grace, key, otherKey, createWorkbenchClient, listAccepted } = await startWithCredentials();
  const otherDevice = createClient(bare.url, (await signInWith(bare.url, otherKey, 'token')).token);
  bare.reconfigure({ people: [team[0], { ...grace, keys: [otherKey.line] }] });
  expect(await listAccepted()).toEqual([]);
  bare.reconfigure();
  await bare.restart();
  expect(await listAccepted()).toEqual([]);
  const valid = [otherDevice, createWorkbenchClient(otherKey), createWorkbenchClient(key, 1)];
  expect(await Promise.all(valid.map(isAccepted))).toEqual([true, true, true]);
});

test('a person who is removed while control is stopped loses their credentials permanently', async () => {
  const { bare, people, grace, listAccepted } = await startWithCredentials();
  await bare.restart(() => void people.pop());
  people.push(grace);
  bare.reconfigure();
  expect(await listAccepted()).toEqual([]);
});

test('a revocation whose write fails is retried, even if the key has been added again', async () => {
  const { bare, listAccepted } = await startWithCredentials();
  const write = vi.spyOn(bare.control.services.record, 'write');
  write.mockRejectedValue(new MagentaError('storage_failed', 'The disk is full.'));
  bare.reconfigure({ people: [team[0]] });
  expect(await listAccepted()).toEqual([]);
  write.mockRestore();
  bare.reconfigure();
  bare.clock.advance(5000);
  await expect.poll(listAccepted).toEqual([]);
});

test('a kick invalidates every credential', async () => {
  const { bare, listAccepted } = await startWithCredentials();
  await bare.owner.kick('grace');
  expect(await listAccepted()).toEqual([]);
});

test('a workbench token stays invalid after `shell` is granted again', async () => {
  const { bare, grace, listAccepted } = await startWithCredentials();
  bare.reconfigure({ people: [team[0], { ...grace, shell: false }] });
  bare.reconfigure();
  await expect.poll(listAccepted).toEqual(['device', 'appendOnlyOfDevice', 'appendOnlyOfWorkbench', 'link']);
});

test.each([
  ['removal', (bare) => bare.reconfigure({ people: [team[0]] })],
  ['ban', (bare) => bare.owner.ban('grace', true)],
])("a %s stops that person's previews and turns, and nobody else's", async (_, revoke) => {
  const bare = await startBareControl({ previews: { firstPort: 25_000 } });
  const [mood, other, runner] = [await bare.createMood(), await bare.createMood('Other'), await bare.connectRunner()];
  const grace = await bare.signInAs('grace');
  await grace.startPreview(mood.slug, { command: 'cat' });
  await bare.owner.startPreview(mood.slug, { command: 'cat -' });
  await mood.say('@magent work', grace);
  await other.say('@magent work');
  await runner.waitForJob(1);

  await revoke(bare);
  await expect.poll(() => runner.stops).toEqual([runner.jobs[0].turn]);
  await mood.waitForEvents('preview_ended');
  expect((await bare.owner.previews(mood.slug)).previews).toMatchObject([{ startedBy: 'ada' }]);
  await bare.owner.stopPreview(mood.slug, 1);
});
