// Schemas of config values that accept common spellings.
import { z } from 'zod';

/** Also accepts yes, no, on and off, which YAML 1.2 parses as strings. */
export const BooleanFlag = z.union(
  [z.boolean(), z.stringbool({ truthy: ['true', 'yes', 'on'], falsy: ['false', 'no', 'off'] })],
  {
    error: 'expected true or false',
  },
);

export const PositiveInteger = z.number().int().min(1);

export const createChoiceSchema = <const T extends [string, ...string[]]>(...values: T) =>
  z.string().toLowerCase().pipe(z.enum(values));
