import type { Config, Person } from '../../protocol/config/config.ts';
import type { AccountProvider } from '../account-provider.ts';
import type { Claim } from './keys.ts';

export type Caller =
  | { is: 'anyone' }
  /** A device with `via` was authenticated only by that account provider. */
  | { is: 'device'; person: Person; device: string; appendOnly: boolean; via?: AccountProvider['id'] }
  /** The account that runs the server, which can read its home. It acts as the config's first admin. */
  | { is: 'owner'; person: Person }
  /** `key` is the SSH key with which they logged in to the workbench. */
  | { is: 'shell'; person: Person; key: string }
  /** The wiki's extension, authenticated by `wiki.extension.key`. */
  | { is: 'extension' }
  | Exclude<Claim, { is: 'shell' | 'visit' }>;

export const anonymousCaller: Caller = { is: 'anyone' };

export const findOwner = ({ people }: Config): Person | undefined => people.find(({ admin }) => admin);
