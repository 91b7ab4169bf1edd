import { useState } from 'preact/hooks';
import { useAsyncData } from '../ui/hooks.ts';
import { IconButton } from '../ui/icon.tsx';
import { highlightCode } from './highlight.ts';

export function CodeBlock({ code, language }: { code: string; language: string }) {
  const [isCopied, setIsCopied] = useState(false);
  const { data } = useAsyncData(
    async () => ({ code, spans: await highlightCode(language, code) }),
    [language && code, language],
  );
  const spans = data?.code === code ? data.spans : undefined;

  async function copyCode(): Promise<void> {
    // Strip the trailing newline, which would make a shell execute the pasted command immediately.
    await navigator.clipboard.writeText(code.replace(/\n$/, ''));
    setIsCopied(true);
    setTimeout(setIsCopied, 2000, false);
  }

  return (
    <div class="code-block">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take focus to scroll by keyboard. */}
      <pre tabIndex={0}>
        <code>
          {spans?.map(([classes, text], index) =>
            classes ? (
              <span key={index} class={classes}>
                {text}
              </span>
            ) : (
              text
            ),
          ) ?? code}
        </code>
      </pre>
      <IconButton icon={isCopied ? 'check' : 'copy'} label={isCopied ? 'Copied' : 'Copy code'} onClick={copyCode} />
    </div>
  );
}
