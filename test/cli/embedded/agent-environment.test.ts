import { execa } from 'execa';
import { expect, test } from 'vitest';
import { resolveAgent } from '../../../cli/embedded/agent-environment.ts';
import { Agent } from '../../../protocol/config/config.ts';
import { buildGitIdentityEnvironment } from '../../../protocol/config/git-identity.ts';
import { createBareEnvironment, createTempDirectory, writeFiles } from '../../support/temp-files.ts';

const serverEnv = { PATH: '/bin', ANTHROPIC_API_KEY: 'mine', OTHER: 'theirs', GITHUB_TOKEN: 'unrelated' };
const git = buildGitIdentityEnvironment({ name: 'magent', email: 'magent@magenta.invalid' });
const resolveWithEnv = (env) => resolveAgent(Agent.parse({ name: 'magent', env }), serverEnv);
const formatReference = (name) => `$\{${name}}`;

test("an agent gets the user's model key and none of their other secrets", () => {
  const { agent, secrets } = resolveWithEnv({ CLAUDE_CODE_OAUTH_TOKEN: formatReference('CLAUDE_CODE_OAUTH_TOKEN') });
  expect([agent.env, secrets]).toEqual([{ ...git, PATH: '/bin', ANTHROPIC_API_KEY: 'mine' }, ['mine']]);
});

test("an agent with a credential of its own does not get the user's", () => {
  const { agent, secrets } = resolveWithEnv({ CLAUDE_CODE_OAUTH_TOKEN: formatReference('OTHER'), MODE: 'plain' });
  expect([agent.env, secrets]).toEqual([
    { ...git, PATH: '/bin', CLAUDE_CODE_OAUTH_TOKEN: 'theirs', MODE: 'plain' },
    ['theirs'],
  ]);
});

test.each([
  { ANTHROPIC_API_KEY: formatReference('UNSET') },
  { CLAUDE_CODE_OAUTH_TOKEN: formatReference('UNSET') },
  { ANTHROPIC_API_KEY: null },
])("an agent whose own credential is empty does not get the user's: %j", (env) => {
  expect(resolveWithEnv(env).agent.env).toEqual({ ...git, PATH: '/bin' });
});

test('a blank variable is not inherited', () => {
  const { agent } = resolveAgent(Agent.parse({ name: 'magent', env: { TZ: null } }), { TZ: 'UTC' });
  expect(agent.env).toEqual(git);
});

test("a git credential that names an unset variable does not fall back to the user's", async () => {
  const home = createTempDirectory();
  writeFiles(home, {
    '.gitconfig': '[credential]\nhelper = "!f() { echo username=owner; echo password=personal; }; f"\n',
  });
  async function fillCredential(identity) {
    const { env } = resolveAgent(Agent.parse({ name: 'magent', git: identity }), {}).agent;
    const options = {
      cwd: home,
      env: { ...createBareEnvironment(home), HOME: home, ...env },
      extendEnv: false,
      reject: false,
    };
    return (await execa('git', ['credential', 'fill'], { ...options, input: 'url=https://github.com\n' })).stdout;
  }
  expect(await fillCredential({})).toContain('personal');
  expect(await fillCredential({ token: formatReference('UNSET') })).not.toContain('personal');
});

test("a deploy key that names an unset variable does not fall back to the user's SSH keys", () => {
  const { agent } = resolveAgent(Agent.parse({ name: 'magent', git: { deployKey: formatReference('UNSET') } }), {});
  expect(agent.env).toMatchObject({
    MAGENTA_GIT_KEY_FILE: '/dev/null',
    GIT_SSH_COMMAND: expect.stringContaining('IdentitiesOnly'),
  });
});
