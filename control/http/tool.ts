import type { z } from 'zod';
import type { Caller } from '../access/callers.ts';
import type { Action } from '../access/permissions.ts';

/** A tool at /mcp. Its result goes into a model's context, so it must be compact, bounded and paginated. */
export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  access: Action;
  input: Input;
  /** Returns a JSON value, or an object with an `image` buffer. */
  run(input: z.infer<Input>, caller: Caller): object | Promise<object>;
}

export const defineTool = <Input extends z.ZodObject>(definition: Tool<Input>): Tool => definition;
