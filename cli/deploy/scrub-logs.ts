// `magenta redact` also rewrites the deploy logs in the home of the account that runs it.

import { createReadStream, globSync } from 'node:fs';
import { join } from 'node:path';
import { SecretPatterns } from '../../control/moderation/secret-patterns.ts';
import { createFingerprints, FingerprintMatcher } from '../../control/record/secret-fingerprints.ts';
import { writeFileAtomically } from '../../system/atomic-write.ts';
import type { Home } from '../home.ts';
import { getSpoolDirectory } from './spool.ts';

/** Returns whether `file` contained the secret. Logs have no size limit, so each is streamed. */
async function scrubFile(file: string, patterns: SecretPatterns): Promise<boolean> {
  // Consecutive windows overlap, so a fragment that crosses a chunk boundary is collected too.
  const overlapLength = 2 * Math.max(...patterns.encodings.map(({ length }) => length));
  let hasSecret = false;
  let window = '';
  for await (const chunk of createReadStream(file, 'utf8')) {
    window = window.slice(-overlapLength) + chunk;
    if (patterns.redactText(window) !== window) hasSecret = true;
  }
  if (!hasSecret) return false;

  const matcher = new FingerprintMatcher();
  matcher.addFingerprints(createFingerprints([...patterns.encodings, ...patterns.fragments]));
  const stream = matcher.createStream();
  async function* readRedactedChunks() {
    for await (const chunk of createReadStream(file, 'utf8')) yield stream.push(chunk);
    yield stream.end();
  }
  await writeFileAtomically(file, readRedactedChunks(), { mode: 0o600, flush: true });
  return true;
}

/** Returns the paths of the files that contained `secret`. */
export async function scrubLocalDeployLogs(home: Home, secret: string): Promise<string[]> {
  const directory = getSpoolDirectory(home);
  const patterns = new SecretPatterns(secret);
  const changedFiles: string[] = [];
  for (const name of globSync('*.{log,json}', { cwd: directory }))
    if (await scrubFile(join(directory, name), patterns)) changedFiles.push(join(directory, name));
  return changedFiles;
}
