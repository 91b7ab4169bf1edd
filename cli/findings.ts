/** One result of `magenta doctor`. Unless `status` is ok, `detail` includes the remedy. */
export interface Finding {
  check: string;
  status: 'ok' | 'warning' | 'failed';
  detail: string;
}

const createFindingFactory =
  (status: Finding['status']) =>
  (check: string, detail: string): Finding => ({ check, status, detail });
export const [createOk, createWarning, createFailure] = [
  createFindingFactory('ok'),
  createFindingFactory('warning'),
  createFindingFactory('failed'),
];
