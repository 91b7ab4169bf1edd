// The wake rules for what the agent's harness, or the machine under `magenta up`, does not support.
import { defaultHarness, harnessCapabilities } from '../../protocol/config/harness.ts';
import type { HoldCondition, Wake, WakeState } from './wake-state.ts';

/** Why the turn cannot run. `requester` is the author of the waking post, and undefined without one. */
export function findRestriction(
  { restrictions, getSettings }: WakeState,
  { agent, mood, tier }: Pick<Wake, 'agent' | 'mood' | 'tier'>,
  requester?: string,
): HoldCondition | undefined {
  const harness = getSettings(agent, mood).harness ?? defaultHarness;
  if (tier === 'look' && !harnessCapabilities[harness].hasLookTier) {
    const text = `its harness, ${harness}, cannot be kept to looking. Only a trusted person's mention wakes it`;
    return { reason: 'no_look_tier', text };
  }
  if (tier === 'full' && restrictions?.sandboxFailure)
    return { reason: 'no_sandbox', text: 'no sandbox can start on this machine. The status page shows admins the fix' };
  const login = restrictions?.ownerLogin;
  if (!login?.agents.includes(agent) || !harnessCapabilities[harness].usesClaudeLogin) return undefined;
  if (requester !== undefined && requester === login.owner) return undefined;
  return {
    reason: 'owner_login',
    text: `it has no API key, and a Claude login may serve only its owner's requests. An admin can give it ANTHROPIC_API_KEY in magenta.yaml`,
  };
}
