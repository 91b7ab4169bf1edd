// Every error response has the body { error: { code, message } }.
import type { FastifyBaseLogger, FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { hasZodFastifySchemaValidationErrors } from 'fastify-type-provider-zod';
import { httpStatusByCode, isDiskFull, MagentaError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';

function mapFastifyError(error: FastifyError): MagentaError | undefined {
  if (error instanceof MagentaError) return error;
  if (hasZodFastifySchemaValidationErrors(error)) {
    const location = error.validationContext === 'querystring' ? 'query' : error.validationContext;
    // Custom messages are complete sentences. Zod's messages need the field name as a prefix.
    const issues = error.validation
      .slice(0, 5)
      .map(({ instancePath, message = '' }) =>
        /^An? /.test(message) ? message : `${instancePath.slice(1) || location}: ${message}`,
      );
    return new MagentaError('bad_request', `${issues.join('; ')}.`);
  }
  const { statusCode = 500, message } = error;
  if (statusCode === 404) return new MagentaError('not_found', 'There is no such file.');
  if (statusCode === 413)
    return new MagentaError(
      'too_large',
      `The request is too large. A file can have ${limits.mediaBytes / 2 ** 20} MB, and anything else 1 MB.`,
    );
  if (statusCode === 415) return new MagentaError('bad_request', 'Send JSON, with Content-Type: application/json.');
  return statusCode < 500 ? new MagentaError('bad_request', message) : undefined;
}

/** Converts `error` to one that is safe to send. The message of an unexpected error is only logged. */
export function toPublicError(error: unknown, log: FastifyBaseLogger): MagentaError {
  if (error instanceof MagentaError) return error;
  if (isDiskFull(error))
    return new MagentaError('storage_failed', "The server's disk is full. Try again once it has free space.");
  log.error(error);
  return new MagentaError('internal', "Internal error. The server's log has the cause.");
}

export function sendError(error: FastifyError, request: FastifyRequest, reply: FastifyReply): void {
  const { code, message, retryAfter } = toPublicError(mapFastifyError(error) ?? error, request.log);
  if (retryAfter) reply.header('retry-after', retryAfter);
  void reply.code(httpStatusByCode[code]).send({ error: { code, message } });
}

export function throwRouteNotFound(): never {
  throw new MagentaError('not_found', 'There is no such route. /api/openapi.json lists them all.');
}
