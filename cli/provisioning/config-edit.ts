// Edits magenta.yaml, and preserves its comments, line endings, owner and mode.

import { readFileSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { type Document, isNode, isSeq, parseDocument, YAMLSeq } from 'yaml';
import { type Config, parseConfig } from '../../protocol/config/config.ts';
import { getErrorCode, getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { writeFileAtomicallySync } from '../../system/atomic-write.ts';
import type { Home } from '../home.ts';

export type MemberListName = 'people' | 'agents';

/** Runs `task`, which accesses the files of `home`, and converts EACCES and ENOENT to errors with advice. */
export function withHomeErrors<T>(home: Home, task: () => T): T {
  try {
    return task();
  } catch (error) {
    if (getErrorCode(error) === 'EACCES') {
      throw new MagentaError('forbidden', `You may not change ${home.directory}. Run this again with sudo.`);
    }
    if (getErrorCode(error) !== 'ENOENT') throw error;
    const advice = 'Run `magenta up` once, name another home with --home, or on a host use sudo.';
    throw new MagentaError('not_found', `There is no ${home.config}. ${advice}`);
  }
}

/** Creates `lockFile`, which only one command can hold. */
function createLockFile(lockFile: string): void {
  try {
    writeFileSync(lockFile, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (getErrorCode(error) !== 'EEXIST') throw error;
    throw new MagentaError('conflict', `Another command is changing the settings. If none is, delete ${lockFile}.`);
  }
}

function serializeConfig(document: Document, originalText: string, file: string): string {
  try {
    const text = document.toString({ lineWidth: 0, flowCollectionPadding: /[[{] /.test(originalText) });
    parseConfig(text, file);
    return originalText.includes('\r\n') ? text.replace(/\r?\n/g, '\r\n') : text;
  } catch (error) {
    throw new MagentaError(
      'bad_config',
      `Nothing was changed, because the result would not load:\n${getErrorMessage(error)}`,
    );
  }
}

/** Calls `edit` on the document, and saves it if it changed and is still valid. Returns the result of `edit`. */
export function editConfig<T>(home: Home, edit: (document: Document, config: Config) => T): T {
  const file = withHomeErrors(home, () => realpathSync(home.config));
  const lockFile = `${file}.next`;
  withHomeErrors(home, () => createLockFile(lockFile));
  try {
    const originalText = readFileSync(file, 'utf8');
    const config = parseConfig(originalText, file);
    const document = parseDocument(originalText.replaceAll('\r\n', '\n'));
    const baselineText = serializeConfig(document, originalText, file);
    const result = edit(document, config);
    const editedText = serializeConfig(document, originalText, file);
    if (editedText !== baselineText) {
      const { uid, gid, mode } = statSync(file);
      writeFileAtomicallySync(file, editedText, { mode, owner: { uid, gid }, flush: true, temporarySuffix: '.part' });
    }
    return result;
  } finally {
    rmSync(lockFile, { force: true });
  }
}

/** Adds `value` to the list at `path`, which may be missing or empty. */
export function appendListItem(document: Document, path: (string | number)[], value: unknown): void {
  const node = document.getIn(path, true);
  const list = isSeq(node) ? node : new YAMLSeq();
  if (list !== node && isNode(node)) {
    // An alias resolves to items, which are copied. A key without a value has only comments.
    list.items = (node.toJS(document) ?? []).map((item: unknown) => document.createNode(item));
    list.commentBefore = joinComments(node.commentBefore, node.comment);
  }
  if (list.items.length === 0) list.flow = false;
  list.add(document.createNode(value));
  document.setIn(path, list);
}

const joinComments = (...comments: (string | null | undefined)[]): string | undefined =>
  comments.filter(Boolean).join('\n') || undefined;

/** Removes the item at `index` with its inline comments. The comments before and after it are preserved. */
export function removeListItem(document: Document, name: MemberListName, index: number): void {
  const list = document.get(name, true);
  if (!isSeq(list)) throw new MagentaError('bad_config', `\`${name}\` is an alias. Edit magenta.yaml by hand.`);
  const [removed] = list.items.splice(index, 1);
  const adjacentComments = isNode(removed) ? joinComments(removed.commentBefore, removed.comment) : undefined;
  const next = list.items[index];
  if (isNode(next)) next.commentBefore = joinComments(adjacentComments, next.commentBefore);
  else list.comment = joinComments(adjacentComments, list.comment);
}
