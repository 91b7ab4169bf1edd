import { expect, test } from 'vitest';
import { findPullRequestUrl } from '../../../workbench/git/remotes.ts';
import { fixThread } from '../keeper-fixture.ts';

test.each([
  ['git@github.com:team/app.git', 'https://github.com/team/app/pull/new/thread/fix'],
  [
    'https://gitlab.com/a/b/app',
    'https://gitlab.com/a/b/app/-/merge_requests/new?merge_request%5Bsource_branch%5D=thread%2Ffix',
  ],
  ['ssh://git@codeberg.org/team/app.git', 'https://codeberg.org/team/app/compare/thread/fix'],
  ['https://bitbucket.org/team/app.git', 'https://bitbucket.org/team/app/pull-requests/new?source=thread%2Ffix'],
  ['/srv/app.git', undefined],
])('the pull-request link for %s', (url, link) => expect(findPullRequestUrl(url, fixThread.branch, '')).toBe(link));
