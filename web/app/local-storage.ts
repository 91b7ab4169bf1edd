// JSON values in localStorage. If the browser denies access, the page works without persistence.

/**
 * Stores `value` under `key`, or removes `key` if `value` is undefined. Returns false if the browser denies the write.
 */
export function writeStoredValue(key: string, value: object | undefined): boolean {
  try {
    if (value) localStorage.setItem(key, JSON.stringify(value));
    else localStorage.removeItem(key);
    return true;
  } catch {
    return false;
  }
}

/** Returns the values of all keys that start with `prefix`. */
export function readStoredValues<T>(prefix: string): T[] {
  try {
    return Object.entries(localStorage).flatMap(([key, json]) => (key.startsWith(prefix) ? [JSON.parse(json)] : []));
  } catch {
    return [];
  }
}

/** Calls `onChange` when another tab changes a key that starts with `prefix`. `value` is undefined for a removal. */
export function watchStoredValues<T>(prefix: string, onChange: (key: string, value: T | undefined) => void): void {
  addEventListener('storage', ({ key, newValue }) => {
    if (key?.startsWith(prefix)) onChange(key, newValue ? JSON.parse(newValue) : undefined);
  });
}
