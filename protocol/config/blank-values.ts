// Keys of magenta.yaml that have no value, such as `public:`. A default must never replace a stricter intended value.
import type { z } from 'zod';

/** Keys whose default grants nothing and lifts no limit. A blank value of any other scalar key is an error. */
const harmlessScalars = new Set<PropertyKey | undefined>([
  ...['trusted', 'admin', 'moodHooks', 'dockerSocket', 'passTier', 'showPrivate', 'agentForwarding'],
  ...['model', 'effort', 'instructions', 'name', 'email', 'wiki'],
]);

/** Lists that restrict something only while they are present. */
const allowLists = new Set<PropertyKey | undefined>(['groups', 'submolts']);

const collectionTypes = ['object', 'record', 'array'];

/** Whether a key whose blank value caused `issue` may be treated as absent, as when a section's lines are commented out. */
export function isOmittable(issue: z.core.$ZodIssue): boolean {
  const key = issue.path.at(-1);
  if (typeof key !== 'string') return false;
  const isCollection = issue.code === 'invalid_type' && collectionTypes.includes(issue.expected);
  return isCollection ? !allowLists.has(key) : harmlessScalars.has(key) || issue.path.join() === 'url';
}

/** Returns `issues`, and after each failed union the issues of its alternatives, all with absolute paths. */
export const flattenIssues = (issues: z.core.$ZodIssue[]): z.core.$ZodIssue[] =>
  issues.flatMap((issue) => {
    const nested = issue.code === 'invalid_union' ? issue.errors.flat() : [];
    return [issue, ...flattenIssues(nested.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] })))];
  });

export const blankValueMessage = 'has no value. Give it one, or remove the line to use the default';
