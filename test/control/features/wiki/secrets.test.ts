import { pino } from 'pino';
import { expect, test } from 'vitest';
import { listMissingSecrets } from '../../../../host/settings.ts';
import { Config } from '../../../../protocol/config/config.ts';
import { startBareControl } from '../../../support/control.ts';

const config = {
  wiki: {
    url: 'https://wiki.example/wiki/$1',
    api: 'https://wiki.example/api.php',
    oauth: { clientId: 'magenta', clientSecret: `\${CLIENT}` },
    bot: { username: 'Magenta@server', password: `\${BOT}` },
    extension: { key: `\${KEY}` },
  },
  chain: { rpc: `\${RPC}` },
};

test('a host lists each unset secret of the wiki and the chain', () => {
  const missing = listMissingSecrets({ config: Config.parse(config), secrets: { BOT: 'is set' } });
  expect(missing.map((problem) => /secret set (\w+)/.exec(problem)[1])).toEqual(['CLIENT', 'KEY', 'RPC']);
});

test("the log names each of the wiki's settings whose variable is not set", async () => {
  const warnings = [];
  const log = pino({ level: 'warn' }, { write: (line) => warnings.push(JSON.parse(line).msg.split(' ')[0]) });
  await startBareControl({ wiki: config.wiki }, { log, expandVariables: (text) => text.replace(/\$\{\w+\}/, '') });
  expect(warnings).toEqual(['wiki.oauth.clientSecret', 'wiki.bot.password', 'wiki.extension.key']);
});
