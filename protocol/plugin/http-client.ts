// The interface for outbound HTTP requests to user-supplied URLs.

export interface HttpRequestOptions {
  method?: 'GET' | 'POST';
  headers?: Record<string, string>;
  body?: Buffer | string;
  /** Allows private addresses. Set only for a URL that an admin configured. */
  allowPrivate?: boolean;
  signal?: AbortSignal;
}

export interface HttpResponse {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  text: string;
}

/** Follows no redirect. Rejects with `forbidden` for an address that is not public. */
export type HttpClient = (url: string, options?: HttpRequestOptions) => Promise<HttpResponse>;
