// Generates a long Claude Code transcript.
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { formatTranscriptLine } from '../../cli/archive/terminal.ts';

const vocabulary = Array.from({ length: 5000 }, (_, index) => (index * 7919 + 1300).toString(36));

/** Each turn has nine events: a prompt, a thought, three tool calls with their results, and a reply. */
function* generateTranscript(turnCount) {
  let seed = 1;
  function generateWord() {
    seed = (seed * 48_271) % 2_147_483_647;
    return vocabulary[Math.floor((seed / 2_147_483_647) ** 3 * vocabulary.length)];
  }
  const generateWords = (count) => Array.from({ length: count }, generateWord).join(' ');
  for (let turn = 0; turn < turnCount; turn++) {
    yield formatTranscriptLine('user', generateWords(20));
    yield formatTranscriptLine('assistant', [{ type: 'thinking', thinking: generateWords(40) }]);
    for (const id of ['a', 'b', 'c'].map((call) => `toolu_${turn}${call}`)) {
      yield formatTranscriptLine('assistant', [
        { type: 'tool_use', id, name: 'Bash', input: { command: generateWords(8) } },
      ]);
      yield formatTranscriptLine('user', [{ type: 'tool_result', tool_use_id: id, content: generateWords(100) }]);
    }
    yield formatTranscriptLine('assistant', [{ type: 'text', text: generateWords(60) }]);
  }
}

export async function writeTranscript(scope, turnCount) {
  const file = join(scope.directory('transcripts'), `${turnCount}.jsonl`);
  await pipeline(generateTranscript(turnCount), createWriteStream(file));
  return file;
}
