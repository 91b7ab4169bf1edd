// The keys of magenta.yaml that apply only on a host.
import { z } from 'zod';
import { BooleanFlag, createChoiceSchema, PositiveInteger } from './value-types.ts';

const Port = z.number().int().min(1).max(65_535);

const Domain = z
  .string()
  .trim()
  .toLowerCase()
  .max(180)
  .regex(/^([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z][a-z0-9-]*$/, 'expected a name such as hunter.example.org');

const MemorySize = z
  .string({ error: 'expected a size such as 512m or 4g' })
  .trim()
  .toLowerCase()
  .regex(/^\d+(\.\d+)? ?[mg]i?b?$/, 'expected a size such as 512m or 4g');

export const parseMemorySize = (memory: string): number =>
  Math.round(Number.parseFloat(memory) * 2 ** (memory.includes('g') ? 30 : 20));

const Image = z
  .string()
  .trim()
  .regex(/^\w[\w./:@-]*$/, 'expected an image such as debian:13-slim');

/** The keys shared by the workbench and an agent's container. */
const createContainerFields = (memory: string) => ({
  image: Image.optional().describe('A Debian or Ubuntu image to build on. By default, host.image.'),
  packages: z
    .array(z.string().regex(/^[a-z0-9][a-z0-9+.-]+$/, "expected a Debian package's name"))
    .default([])
    .describe('Debian packages to add to the image.'),
  memory: MemorySize.default(memory).describe('The most memory that the container may use.'),
  cpus: z.number().min(0.1).optional().describe("How many CPUs it may use. By default, all but one of the host's."),
  pids: PositiveInteger.min(64).default(4096).describe('The most processes and threads that it may have.'),
});

export const HostConfig = z.strictObject({
  domain: Domain.describe('The chat is served at this name; previews and code-server at names under it.'),
  tls: createChoiceSchema('acme', 'internal')
    .default('acme')
    .describe("acme gets public certificates. internal uses Caddy's own authority, for a private network."),
  email: z.email().optional().describe('Given to the certificate authority.'),
  httpsPort: Port.default(443),
  httpPort: Port.default(80).describe('Redirects to HTTPS, and answers the challenges of the certificate authority.'),
  sshPort: Port.default(2240).describe("The router's port. Use 22 only once the host's own sshd has left it."),
  agentForwarding: BooleanFlag.default(false).describe(
    'Allow `ssh -A`. Everyone with `shell` can then use a forwarded ssh-agent, and sign in as its owner.',
  ),
  subnet: z
    .string()
    .trim()
    .regex(/^(10\.\d+|172\.(1[6-9]|2\d|3[01])|192\.168)\.\d+\.0\/24$/, 'expected a private /24, such as 172.30.60.0/24')
    .pipe(z.cidrv4())
    .default('172.30.60.0/24')
    .describe("The containers' network. Change it if the host already uses these addresses."),
  image: Image.default('debian:13-slim').describe('What the containers are built on.'),
  workbench: z.strictObject(createContainerFields('8g')).prefault({}),
});
export type HostConfig = z.infer<typeof HostConfig>;

/** Returns the origin at which the chat is served. */
export const getHostUrl = ({ domain, httpsPort }: HostConfig): string =>
  new URL(`https://${domain}:${httpsPort}`).origin;

/** Top-level keys of magenta.yaml. */
export const hostConfigFields = { host: HostConfig.optional().describe('Set on a host. `magenta up` ignores it.') };

/** Keys of each entry of `agents`. */
export const containerConfigFields = {
  uid: z
    .number()
    .int()
    .min(1000)
    .max(2999)
    .optional()
    .describe('Its Unix user, which owns its files. Each agent on a host needs its own.'),
  dockerSocket: BooleanFlag.default(false).describe(
    "Give it the host's Docker socket, which makes it root on the host.",
  ),
  ...createContainerFields('4g'),
};
