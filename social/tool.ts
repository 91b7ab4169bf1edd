import type { z } from 'zod';
import { MagentaError } from '../protocol/errors.ts';
import { truncateText } from '../protocol/limits.ts';
import type { Hat, Platform } from '../protocol/social/api.ts';
import type { SocialContext } from './context.ts';

/** The context of one tool call. `run` is the id of its run. */
export interface ToolContext extends SocialContext {
  run: string;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  /** The hats in which the tool is listed and accepted. The hat `none` has every tool. */
  hats: Exclude<Hat, 'none'>[] | 'all';
  /** The tool exists only if this platform is configured. */
  platform?: Platform;
  /** Whether the tool is accepted after the run's commit. */
  afterCommit?: boolean;
  input: Input;
  /** Returns a JSON value. Any error that it throws, except a `RefusalError`, counts as a tool error. */
  run(input: z.infer<Input>, call: ToolContext): object | Promise<object>;
}

export const defineTool = <Input extends z.ZodObject>(definition: Tool<Input>): Tool => definition;

/** A rejection by a rule. It is expected, so it does not count towards the cooldown after consecutive tool errors. */
export class RefusalError extends MagentaError {
  constructor(...reasons: string[]) {
    super('forbidden', reasons.join(' '));
  }
}

/**
 * Truncates third-party `text` to `maxLength`, and wraps it in the `untrusted` field that the instructions describe.
 */
export const markUntrusted = (text: string, maxLength = 3000) => ({ untrusted: truncateText(text, maxLength) });
