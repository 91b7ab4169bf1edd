/** Whether `stderr` reports a failure of the sandbox itself, whose exit code of 1 could pass for the command's. */
export const isSandboxFailure = (stderr: string): boolean => /^(bwrap|sandbox-exec): /m.test(stderr);

/** Whether `stderr` is the sandbox's report that the program to start does not exist in it. */
export const isMissingInSandbox = (stderr: string): boolean =>
  /^(bwrap|sandbox-exec): execvp.*No such file/.test(stderr);
