// The intervals in which the agent may not act, regardless of the action's content.

import type { SocialConfig } from '../../protocol/config/social.ts';
import type { Cooldown, Platform } from '../../protocol/social/api.ts';
import type { AgentState } from '../runs.ts';
import { hour, second } from '../time.ts';
import { getNextAwakeTime } from './sleep.ts';

export const pacing = {
  maxPostsPerHour: 5,
  burstCooldownMs: 3 * hour,
  maxConsecutiveErrors: 2,
  errorCooldownMs: hour,
  quietHoursMs: 7 * hour,
  commitIntervalMs: 30 * second,
};

const allPlatforms: Platform[] = ['bluesky', 'moltbook'];

/** Returns the cooldowns whose `until` is after `now`. */
export function listActiveCooldowns(settings: SocialConfig, agentState: AgentState, now: number): Cooldown[] {
  const { quietUntil, burstUntil, errorsUntil, lastCommitAt } = agentState;
  const cooldowns: Cooldown[] = [
    { rule: 'sleep', platforms: ['bluesky'], until: getNextAwakeTime(settings, now), text: 'It is the time for sleep' },
    { rule: 'quiet_hours', platforms: ['bluesky'], until: quietUntil, text: 'Quiet hours are on' },
    { rule: 'burst', platforms: allPlatforms, until: burstUntil, text: 'Five posts were made within an hour' },
    { rule: 'errors', platforms: allPlatforms, until: errorsUntil, text: 'Two tools failed in a row' },
    {
      rule: 'spacing',
      platforms: ['bluesky'],
      until: lastCommitAt + pacing.commitIntervalMs,
      text: 'The last commit was moments ago',
    },
  ];
  return cooldowns.filter(({ until }) => until > now);
}

/** Whether the cooldown blocks an action on `platform`. `sleep` and `quiet_hours` do not block a direct reply. */
export const isBlockedBy = ({ rule, platforms }: Cooldown, platform: Platform, isDirectReply: boolean): boolean =>
  platforms.includes(platform) && !(isDirectReply && (rule === 'sleep' || rule === 'quiet_hours'));
