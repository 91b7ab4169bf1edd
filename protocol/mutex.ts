/** Returns a function that runs each `task` after all earlier ones have settled, and resolves or rejects as it does. */
export function createMutex(): <Result>(task: () => Result | Promise<Result>) => Promise<Result> {
  let queueTail: Promise<unknown> = Promise.resolve();
  return (task) => {
    const result = queueTail.then(task);
    queueTail = result.catch(() => {});
    return result;
  };
}
