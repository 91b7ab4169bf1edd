import type { Attachment } from '../../protocol/events.ts';

const maxImageHeight = 320;

/** Sets an image's `width` and `height` before it loads, to prevent layout shift. */
export function AttachmentView({ attachment, author }: { attachment: Attachment; author: string }) {
  const { hash, type, width = maxImageHeight, height = maxImageHeight } = attachment;
  const url = `/media/${hash}`;
  if (type.startsWith('audio/')) {
    // biome-ignore lint/a11y/useMediaCaption: uploaded audio has no transcript.
    return <audio controls preload="metadata" src={url} aria-label={`Audio from ${author}`} />;
  }
  const scale = Math.min(1, maxImageHeight / height);
  return (
    <a href={url} target="_blank" rel="noopener">
      <img
        src={url}
        alt={`From ${author}`}
        loading="lazy"
        width={Math.ceil(width * scale)}
        height={Math.ceil(height * scale)}
      />
    </a>
  );
}

export const Attachments = ({ attachments, author }: { attachments: Attachment[] | undefined; author: string }) =>
  attachments?.length ? (
    <div class="attachments">
      {attachments.map((attachment) => (
        <AttachmentView key={attachment.hash} attachment={attachment} author={author} />
      ))}
    </div>
  ) : null;
