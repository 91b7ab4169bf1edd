// `${NAME}` in magenta.yaml refers to an environment variable, or on a host to a secret.
const referencePattern = /\$\{([A-Za-z_]\w*)\}/g;

/** Each `${NAME}` in `text`, as written. */
export const listReferences = (text: string): string[] => text.match(referencePattern) ?? [];

/** The `NAME` of each `${NAME}` in `text`. */
export const listReferencedNames = (text: string): string[] =>
  listReferences(text).map((reference) => reference.slice(2, -1));

/** Replaces each `${NAME}` in `text` with its value in `variables`, or with nothing if it is unset. */
export const expandReferences = (text: string, variables: Record<string, string | undefined>): string =>
  text.replace(referencePattern, (_, name: string) => (Object.hasOwn(variables, name) && variables[name]) || '');
