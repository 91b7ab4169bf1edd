// Highlights code in a worker, so that no grammar or input can block the main thread.
import { common, createLowlight } from 'lowlight';

/** A substring of the code and its CSS classes. */
export type HighlightSpan = [classes: string, text: string];

const lowlight = createLowlight(common);

type Node = ReturnType<typeof lowlight.highlight>['children'][number];

function flattenNode(node: Node, classes = ''): HighlightSpan[] {
  if (node.type === 'text') return [[classes, node.value]];
  if (node.type !== 'element') return [];
  return node.children.flatMap((child) => flattenNode(child, String(node.properties.className).replaceAll(',', ' ')));
}

addEventListener('message', ({ data: { id, language, code } }) => {
  const nodes = lowlight.registered(language) ? lowlight.highlight(language, code).children : undefined;
  postMessage({ id, spans: nodes?.flatMap((node) => flattenNode(node)) });
});
