// Directories that tools regenerate, and that backups and the trash therefore omit.

/** `siblingNames` lists the directory's parent, and `childNames` the directory itself. */
type GeneratedCheck = (childNames: string[], siblingNames: string[]) => boolean;

/** By a directory's name: whether a tool generated it. The caller must also check that git tracks nothing in it. */
export const generatedDirectoryChecks = new Map<string, GeneratedCheck>([
  ['node_modules', (childNames, siblingNames) => siblingNames.includes('package.json') && !childNames.includes('.git')],
  ['.venv', (childNames) => childNames.includes('pyvenv.cfg')],
  ['__pycache__', (childNames) => childNames.every((name) => name.endsWith('.pyc'))],
]);
