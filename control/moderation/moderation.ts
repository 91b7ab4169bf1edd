// Kicks, bans and the emergency stop.

import { getErrorMessage, MagentaError } from '../../protocol/errors.ts';
import { findOwner } from '../access/callers.ts';
import { findActiveAz5, isBanned, listBannedNames } from '../access/moderation-state.ts';
import { incrementGenerations } from '../access/workbench-keys.ts';
import type { Context } from '../context.ts';
import type { Hooks } from '../hooks.ts';
import { serverScope } from '../record/record.ts';
import { listRunningTurns } from '../record/turns.ts';
import type { TurnSupervisor } from '../turns/turn-supervisor.ts';
import { listTurnsWokenBy } from './revocations.ts';

export interface ModerationContext extends Context {
  turns: TurnSupervisor;
  hooks: Hooks;
  enforceAccess(): void;
}

function resolvePersonName({ config, record, externalAccounts }: Context, input: string): string {
  const name = input.toLowerCase();
  const isListed = config().people.some((person) => person.name === name);
  if (isListed || externalAccounts.hasAccount(record.sql, name) || isBanned(record.sql, name)) return name;
  throw new MagentaError(
    'not_found',
    `There is no person "${input}" in magenta.yaml, and no such ${externalAccounts.id} account.`,
  );
}

/** Signs all of a person's devices out, and invalidates their workbench tokens. They can sign in again. */
export async function kickPerson(context: ModerationContext, author: string, name: string): Promise<void> {
  const person = resolvePersonName(context, name);
  await context.record.write((tx) => {
    tx.append(serverScope, { kind: 'kick', author, text: '', person });
    for (const table of ['devices', 'login_links']) tx.run(`DELETE FROM ${table} WHERE person = ?`, person);
    incrementGenerations(tx, person);
  });
  context.enforceAccess();
}

/**
 * A ban disables the person's keys, devices, sockets and SSH access, drops their pending wakes and stops their turns.
 * Rejects, with the ban stored, if the host worker does not confirm that SSH is closed.
 */
export async function setBan(
  context: ModerationContext,
  author: string,
  name: string,
  on: boolean,
  text: string,
): Promise<void> {
  const { record, config, turns, hooks } = context;
  const person = resolvePersonName(context, name);
  if (on && [author, findOwner(config())?.name].includes(person)) {
    throw new MagentaError('bad_request', 'You cannot ban yourself, or the first admin. Change magenta.yaml instead.');
  }
  await record.write((tx) => {
    if (listBannedNames(tx).includes(person) === on) return;
    tx.append(serverScope, { kind: 'ban', author, text, person, on });
    for (const turn of on ? listTurnsWokenBy(tx, (post) => post.author === person) : [])
      turns.stopTurn(tx, turn, author, 'revoked');
  });
  context.enforceAccess();
  if (!on || !config().people.some((candidate) => candidate.name === person && candidate.shell)) return;
  await hooks.callAsync('confirmBans').catch((error) => {
    throw new MagentaError(
      'unfinished',
      `${person} is banned from the chat, but their SSH access may still be open: ${getErrorMessage(error)} It is retried. Repeat the ban to check.`,
    );
  });
}

/** Activating AZ5 stops every turn. Until it is lifted, even across restarts, no turn starts and posts are rejected. */
export function setAz5(
  { record, turns }: Pick<ModerationContext, 'record' | 'turns'>,
  author: string,
  on: boolean,
  text: string,
): Promise<void> {
  return record.write((tx) => {
    if ((findActiveAz5(tx) !== undefined) !== on) tx.append(serverScope, { kind: 'az5', author, text, on });
    if (on) {
      tx.afterCommit(() => turns.haltRunners());
      for (const turn of listRunningTurns(tx)) turns.stopTurn(tx, turn, author, 'az5');
    }
  });
}
