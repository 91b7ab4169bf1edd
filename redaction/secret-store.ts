import { basename, join, relative, sep } from 'node:path';
import type { WarningLogger } from '../protocol/link/connect.ts';
import { extractSecrets, isCredentialFile } from './credential-files.ts';
import { CredentialScanner, scanLimits } from './credential-scanner.ts';
import { createRedactorWithMatcher, minSecretLength, type Redactor } from './redactor.ts';
import { createValueMatcher, type ValueMatcher } from './value-matcher.ts';

export const maxLearnedCount = 10_000;
const maxLearnedCharacters = 1_000_000;

/**
 * The values that one worker redacts: those it was configured with, and those it has read in the Moods' credential files.
 * A value stays after its file changes, since a session or a log may still contain it. Values are only kept in memory.
 */
export class SecretStore {
  /** Always uses the current values, also in a stream that is already open. */
  readonly redactor: Redactor = createRedactorWithMatcher((text, fromIndex) => {
    this.#matcher ??= createValueMatcher([...this.#configuredValues, ...this.#learnedValues]);
    return this.#matcher(text, fromIndex);
  });
  readonly #log: WarningLogger;
  readonly #scanner = new CredentialScanner();
  readonly #configuredValues = new Set<string>();
  readonly #scannedDirectories = new Set<string>();
  readonly #truncatedDirectories = new Set<string>();
  /** Most recently seen first. */
  #learnedValues = new Set<string>();
  #matcher: ValueMatcher | undefined;

  constructor(log: WarningLogger) {
    this.#log = log;
  }

  /** These are never evicted. */
  addConfiguredValues(values: string[]): void {
    for (const value of values) if (value.length >= minSecretLength) this.#configuredValues.add(value);
    this.#matcher = undefined;
  }

  /** Whether a call of `scanDirectory` for `directory` has completed. */
  hasScanned(directory: string): boolean {
    return this.#scannedDirectories.has(directory);
  }

  /** Learns the values under `directory`, then under its Mood, then under the other Moods. Never rejects. */
  async scanDirectory(moodsDirectory: string, directory = moodsDirectory): Promise<void> {
    const moodDirectory = join(moodsDirectory, relative(moodsDirectory, directory).split(sep)[0] ?? '');
    const roots = [directory, moodDirectory, moodsDirectory];
    const { secrets, truncatedRoots } = await this.#scanner.scan(roots, moodsDirectory);
    this.#addLearnedValues(secrets);
    this.#scannedDirectories.add(directory);
    if (directory === moodsDirectory || !truncatedRoots.includes(directory)) return;
    if (this.#truncatedDirectories.has(directory)) return;
    this.#truncatedDirectories.add(directory);
    this.#log.warn(
      `${directory} has more than ${scanLimits.directoryCount} directories, ${scanLimits.fileCount} credential files or ` +
        `${scanLimits.totalBytes} bytes of them. The values in the deepest ones are redacted by pattern only.`,
    );
  }

  /** Learns from `content` before it is written to `path`, if that is a credential file. */
  scanContent(path: string, content: string): void {
    if (!isCredentialFile(path)) return;
    this.#addLearnedValues(extractSecrets(basename(path), Buffer.from(content.slice(0, scanLimits.fileBytes))));
  }

  /** At the limits, evicts the values that were seen longest ago, and then the last of `values`. */
  #addLearnedValues(values: string[]): void {
    const retainedValues = new Set<string>();
    let characterCount = 0;
    for (const value of new Set([...values, ...this.#learnedValues])) {
      characterCount += value.length;
      if (retainedValues.size === maxLearnedCount || characterCount > maxLearnedCharacters) break;
      retainedValues.add(value);
    }
    if (!retainedValues.isSubsetOf(this.#learnedValues)) this.#matcher = undefined;
    this.#learnedValues = retainedValues;
  }
}
