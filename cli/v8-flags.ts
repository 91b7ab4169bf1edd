import { setFlagsFromString } from 'node:v8';

/** For control. By default, V8 does not shrink the heap after a burst, even when the server is idle. */
export const optimizeV8ForSize = (): void => setFlagsFromString('--optimize-for-size');
