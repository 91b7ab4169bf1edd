import { signal } from '@preact/signals';

const typingTimeoutMs = 6000;

/** Tracks the users who are typing in one Mood. A name expires after `typingTimeoutMs`. */
export function createTypingStore() {
  const names = signal<string[]>([]);
  const timers = new Map<string, ReturnType<typeof setTimeout>>();

  function removeName(name: string): void {
    clearTimeout(timers.get(name));
    if (timers.delete(name)) names.value = [...timers.keys()];
  }

  function addName(name: string): void {
    clearTimeout(timers.get(name));
    timers.set(name, setTimeout(removeName, typingTimeoutMs, name));
    names.value = [...timers.keys()];
  }

  return { names, addName, removeName };
}
