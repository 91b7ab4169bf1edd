import { dlopen } from 'node:ffi';

const prSetNoNewPrivs = 38;
/** The same on every architecture. */
const syscalls = { landlockCreateRuleset: 444n, landlockRestrictSelf: 446n };
const scopeAbstractUnixSocket = 1n;

/**
 * Denies this thread and its future children the abstract Unix sockets of other processes, such as those of X11 and of
 * some D-Bus sessions. They belong to the network namespace, which the sandbox shares. Does nothing on a kernel without
 * Landlock ABI 6 (Linux 6.12).
 */
export function denyAbstractSockets(): void {
  using libc = dlopen(null, {
    syscall: { arguments: ['i64', 'pointer', 'u64', 'u64'], return: 'i64' },
    prctl: { arguments: ['i32', 'u64', 'u64', 'u64', 'u64'], return: 'i32' },
    close: { arguments: ['i32'], return: 'i32' },
  });
  const { syscall, prctl, close } = libc.functions;
  // struct landlock_ruleset_attr: handled_access_fs, handled_access_net, scoped.
  const attributes = Buffer.from(new BigUint64Array([0n, 0n, scopeAbstractUnixSocket]).buffer);
  const ruleset = syscall(syscalls.landlockCreateRuleset, attributes, BigInt(attributes.length), 0n);
  if (ruleset < 0n) return;
  prctl(prSetNoNewPrivs, 1n, 0n, 0n, 0n);
  syscall(syscalls.landlockRestrictSelf, ruleset, 0n, 0n);
  close(Number(ruleset));
}
