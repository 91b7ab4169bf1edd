/** The HTTP status of each error code that crosses a process boundary. Codes are stable; messages are not. */
export const httpStatusByCode = {
  bad_request: 400,
  bad_config: 400,
  sign_in_required: 401,
  bad_signature: 401,
  unknown_key: 401,
  forbidden: 403,
  wrong_origin: 403,
  wrong_host: 403,
  not_found: 404,
  conflict: 409,
  mood_archived: 409,
  thread_closed: 409,
  needs_confirmation: 409,
  wrong_version: 409,
  link_spent: 410,
  too_large: 413,
  az5: 423,
  rate_limited: 429,
  internal: 500,
  unreachable: 503,
  worker_offline: 503,
  /** The operation can no longer be rolled back, and is retried until it completes. */
  unfinished: 503,
  storage_failed: 507,
  /**
   * The keeper's disk is full. Unlike the record's `storage_failed`, this does not make the link retransmit the call.
   */
  disk_full: 507,
} as const;

export type ErrorCode = keyof typeof httpStatusByCode;

/** An expected failure. Its message names the cause and the next step, and is safe to show to anyone. */
export class MagentaError extends Error {
  readonly code: ErrorCode;
  /** Seconds after which the same request may succeed. */
  readonly retryAfter: number | undefined;

  constructor(code: ErrorCode, message: string, retryAfter?: number) {
    super(message);
    this.code = code;
    this.retryAfter = retryAfter;
  }
}

export const getErrorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a system error, such as ENOENT. */
export const getErrorCode = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error ? String(error.code) : undefined;

export const isDiskFull = (error: unknown): boolean =>
  getErrorCode(error) === 'ENOSPC' || getErrorCode(error) === 'EDQUOT';
