import type { ComponentChildren } from 'preact';
import { isHttpUrl } from '../app/route.ts';

/** A link to a `url` from git, a worker or the config. Renders nothing unless its scheme is http or https. */
export const ExternalLink = ({ url, children }: { url: string | undefined; children: ComponentChildren }) =>
  url && isHttpUrl(url) ? (
    <a class="link" href={url} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  ) : null;
