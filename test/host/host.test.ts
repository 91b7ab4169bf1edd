// These tests share one host, because starting it takes longer than they do. Each test restores the host's state.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect } from 'vitest';
import { parseSlugs } from '../../router/tables.ts';
import { createConversation } from '../support/conversation.ts';
import { hostPrograms, startTestHost } from '../support/host.ts';
import { createRootTest } from '../support/host-programs.ts';
import { findProgram } from '../support/programs.ts';
import { testContainers } from './containers.ts';
import { testOperations } from './operations.ts';
import { testPreviews } from './previews.ts';
import { testRevocation } from './revocation.ts';
import { testSsh } from './ssh.ts';

const host: Record<string, CallableFunction> = {};
const programs = [...hostPrograms, 'chromium', 'curl', 'script'];
const test = createRootTest(...programs);

if (process.getuid?.() === 0 && programs.every(findProgram)) {
  beforeAll(async () => {
    Object.assign(host, await startTestHost(), {
      async createMood(title) {
        const mood = await host.owner.createMood(title);
        const slugTableFile = join(host.layout.getSettingsDirectory('workbench'), 'moods');
        await expect.poll(() => parseSlugs(readFileSync(slugTableFile, 'utf8'))).toContain(mood.slug);
        return createConversation(() => host.owner, mood);
      },
    });
  }, 600_000);
  beforeEach(({ onTestFailed }) => onTestFailed(() => console.error(host.log().slice(-1500))));
  afterAll(() => host.close?.());
}

describe('SSH', () => testSsh(test, host));
describe('revocation', () => testRevocation(test, host));
describe('previews', () => testPreviews(test, host));
describe('containers', () => testContainers(test, host));
describe('operations', () => testOperations(test, host));
