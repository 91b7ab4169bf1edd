import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { SocialConfig } from '../../../protocol/config/social.ts';
import { Candidate, chooseCandidate, scoreCandidate } from '../../../social/rules/control-law.ts';

const buildSettings = (overrides) => SocialConfig.parse({ moltbook: { apiKey: 'x' }, ...overrides });

const parseCandidate = (overrides) =>
  Candidate.parse({ action_type: 'post', intent: 'x', confidence: 1, salience: 1, delta_u: 0.5, ...overrides });

test('the score applies the configured weights to the control law', () => {
  const candidate = parseCandidate({ delta_u: 0.9, voi: 0.2, optionality: 0.4, cost: 0.1, risk: 0.3, fatigue: 0.05 });
  expect(scoreCandidate(candidate, buildSettings().weights)).toBe(0.85);
  const { weights } = buildSettings({ weights: { information: 2, optionality: 0, risk: 3, fatigue: 4 } });
  expect(scoreCandidate(candidate, weights)).toBe(0.1);
});

test.each([
  [0.349, 'ignore'],
  [0.35, 'note'],
  [0.5, 'queue'],
  [0.699, 'queue'],
  [0.7, 'act'],
])('salience %d gives the verdict %s', (salience, verdict) => {
  expect(chooseCandidate([parseCandidate({ salience })], buildSettings()).verdict).toBe(verdict);
});

test('the choice is independent of order, and acts only on the best eligible candidate with a positive score', async () => {
  const tenth = fc.nat(10).map((tenths) => tenths / 10);
  const numbers = { salience: tenth, delta_u: tenth, voi: tenth, cost: tenth, risk: tenth };
  const candidate = fc
    .record({ action_type: fc.constantFrom(...Candidate.shape.action_type.options), ...numbers })
    .map(parseCandidate);
  const settings = buildSettings();
  await fc.assert(
    fc.property(
      fc.uniqueArray(candidate, { minLength: 1, maxLength: 3, selector: (entry) => entry.action_type }),
      (candidates) => {
        const choice = chooseCandidate(candidates, settings);
        expect(chooseCandidate(candidates.toReversed(), settings)).toEqual(choice);
        if (choice.verdict !== 'act') return;
        const eligibleScores = candidates
          .filter(({ salience }) => salience >= 0.35)
          .map((entry) => scoreCandidate(entry, settings.weights));
        expect([choice.score > 0, choice.candidate.salience >= 0.7, choice.score]).toEqual([
          true,
          true,
          Math.max(...eligibleScores),
        ]);
      },
    ),
    { numRuns: 1000 },
  );
});
