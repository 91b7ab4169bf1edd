import { userInfo } from 'node:os';
import { MemberName, Person } from '../../protocol/config/config.ts';
import { listUserKeys } from '../ssh-keys.ts';

const defaultAgentName = 'magent';

/** Returns the magenta.yaml of a new home: one agent, and the current user as a trusted admin with their SSH keys. */
export async function buildInitialConfig(): Promise<string> {
  const account = MemberName.safeParse(userInfo().username.replace(/[^\w-]+/g, '-')).data;
  const name = account && account !== defaultAgentName ? account : 'admin';
  const lines = (await listUserKeys())
    .map(({ line }) => line)
    .filter((line) => Person.safeParse({ name, keys: [line] }).success);
  const keys = [...new Set(lines)].map((line) => `\n      - ${JSON.stringify(line)}`).join('');

  return `# Magenta reloads this file when you save it. If an edit has a mistake, the last good version stays in force.

people:
  - name: ${JSON.stringify(name)}
    # SSH public keys, one line of a .pub file each. \`magenta login\` signs in with one.
    keys:${keys || ' []'}
    trusted: true # may wake an agent's full tools, which run in a sandbox and ask no permission
    admin: true # the first admin is also who this machine's own \`magenta\` command acts as
  # - name: grace
  #   keys: ["ssh-ed25519 AAAA... grace@laptop"]

agents:
  - name: ${defaultAgentName}
    harness: claude-code
    # With no key here, the agent uses your Claude Code login, and answers only you.
    env: { ANTHROPIC_API_KEY: "\${ANTHROPIC_API_KEY}" }
    # model: sonnet

limits:
  postsPerMinute: 20 # per person
  wakesPerHour: 30 # mention wakes per agent

# settings: # starting values; /moods/settings/ changes them
#   listening: mentions # by default agents may also speak unasked, for at most $10 a day each

# sandbox: { read: [~/datasets], write: [] } # more paths for agents, previews and set-up commands
# public: false # reading needs a signed-in device
# url: https://magenta.example.org # when a proxy or a tunnel stands in front of this server
`;
}
