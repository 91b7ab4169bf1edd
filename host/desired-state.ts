import type { Agent, Config } from '../protocol/config/config.ts';
import type { HostConfig } from '../protocol/config/host.ts';
import type { KeyGeneration, SshAccessState } from '../protocol/link/host.ts';
import { getContainerName, type Layout } from './layout.ts';

/** The identity that a derived key authenticates. */
type KeyHolder = { is: 'keeper' } | { is: 'runner'; agent: string } | ({ is: 'shell' } & KeyGeneration);

/** The values that are constant while the host worker runs. */
export interface HostConstants {
  layout: Layout;
  /** The release's directory, and the relative path of the CLI's entry file. */
  release: { directory: string; main: string };
  controlKey: string;
  deriveKey(holder: KeyHolder): string;
}

/** The inputs from which the desired state of a host is computed. */
export interface DesiredState extends HostConstants, SshAccessState {
  config: Config & { host: HostConfig };
  secrets: Record<string, string>;
}

/** One step towards the desired state. Once it is applied, it is not planned again. */
export interface Change {
  /** Imperative, for `magenta plan` and the log. It never holds a secret. */
  description: string;
  /** The agents whose running turns it would interrupt. */
  interruptedAgents?: string[];
  apply(): unknown;
}

export type HostedAgent = Agent & { uid: number };

/**
 * `hosted` are the agents with a unique uid. The others are described in `problems`, and their containers and settings,
 * named in `skippedContainers`, are left unchanged. Both agents with a duplicate uid are skipped, since either may be
 * wrong.
 */
export function partitionAgents({ agents }: Config): {
  hosted: HostedAgent[];
  skippedContainers: string[];
  problems: string[];
} {
  const hosted: HostedAgent[] = [];
  const skippedContainers: string[] = [];
  const problems: string[] = [];
  for (const agent of agents) {
    const { name, uid } = agent;
    const [first, second] = agents.filter((other) => other.uid === uid);
    if (uid !== undefined && !second) hosted.push({ ...agent, uid });
    else skippedContainers.push(getContainerName(name));
    if (uid === undefined) problems.push(`${name} has no uid. Give it one from 2001 to 2999 in magenta.yaml.`);
    else if (first !== agent)
      problems.push(`${name} has the uid of ${first?.name}. Give each its own in magenta.yaml.`);
  }
  return { hosted, skippedContainers, problems };
}
