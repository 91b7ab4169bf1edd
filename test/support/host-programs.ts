import { createTestRequiring } from './programs.ts';

/** Returns a `test` that requires root and `programs`. For other users it requires "root", which is no program. */
export const createRootTest = (...programs) =>
  createTestRequiring(...programs, ...(process.getuid?.() === 0 ? [] : ['root']));
