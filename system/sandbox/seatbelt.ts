import { listAccessRules, type Sandbox } from './sandbox.ts';

/** Services that start programs outside the sandbox, or that hold the owner's secrets. */
const deniedServices = [
  'com.apple.coreservices.launchservicesd',
  'com.apple.coreservices.appleevents',
  'com.apple.pasteboard.1',
  'com.apple.SecurityServer',
  'com.apple.securityd.xpc',
];

const baseRules = [
  '(version 1)',
  '(allow default)',
  '(deny file-read-data file-write* appleevent-send lsopen job-creation signal process-info*)',
  '(allow signal process-info* (target same-sandbox))',
  '(allow file-read-data (literal "/") (subpath "/dev"))',
  '(allow file-write* (literal "/dev/null") (literal "/dev/ptmx") (subpath "/dev/fd") (regex #"^/dev/tty"))',
  '(deny network-outbound (remote unix-socket))',
  '(allow network-outbound (literal "/private/var/run/mDNSResponder"))',
  ...deniedServices.map((name) => `(deny mach-lookup (global-name "${name}"))`),
];

/** The arguments of macOS's `sandbox-exec` that precede the command. Paths are parameters, and never profile text. */
export function buildSeatbeltArguments(sandbox: Sandbox): string[] {
  const rules = listAccessRules(sandbox);
  const pathRules = rules.flatMap(({ access }, index) => {
    const filter = `(subpath (param "PATH_${index}"))`;
    return [
      `(${access === 'hidden' ? 'deny' : 'allow'} file-read-data ${filter})`,
      `(${access === 'write' ? 'allow' : 'deny'} file-write* network-outbound ${filter})`,
    ];
  });
  const parameters = rules.flatMap(({ path }, index) => ['-D', `PATH_${index}=${path}`]);
  return [...parameters, '-p', [...baseRules, ...pathRules].join('\n')];
}
