// The reference is generated from the code. After a change, `npm test -- test/docs -u` regenerates it.

import { expect, test } from 'vitest';
import { z } from 'zod';
import { plugins } from '../cli/plugins.ts';
import { createProgram } from '../cli/program/program.ts';
import { Config } from '../protocol/config/config.ts';
import { Settings } from '../protocol/config/settings.ts';
import { SocialConfig } from '../protocol/config/social.ts';
import { createTools } from '../social/tools.ts';
import { startBareControl } from './support/control.ts';
import { sendRequest } from './support/http.ts';

const escapeCell = (text) => `${text}`.replaceAll('|', '\\|');
const formatTable = (header, rows) =>
  [header, header.map(() => '---'), ...rows].map((row) => `| ${row.map(escapeCell).join(' | ')} |`).join('\n');
const formatCode = (text) => `\`${text}\``;

function buildCommandRows(command, path = []) {
  if (command.commands.length > 0) {
    return command
      .createHelp()
      .visibleCommands(command)
      .filter((child) => child.name() !== 'help')
      .flatMap((child) => buildCommandRows(child, [...path, child.name()]));
  }
  const options = command.options
    .filter(({ long }) => long !== '--server' && long !== '--home')
    .map(({ flags }) => formatCode(flags));
  return [
    [
      formatCode([...path, command.usage().replace('[options]', '').trim()].join(' ').trim()),
      command.description(),
      options.join(' '),
    ],
  ];
}

/** `defaults` is the result of parsing a minimal input with `schema`, so it holds the default values. */
function buildSettingRows(schema, defaults, path = '') {
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    const nestedRows = field.items?.properties
      ? buildSettingRows(field.items, defaults?.[name][0], `${path}${name}[].`)
      : buildSettingRows(field, defaults?.[name], `${path}${name}.`);
    const value = defaults?.[name];
    const defaultCell =
      ['undefined', 'object'].includes(typeof value) || ['', 'x', 'x.x'].includes(value) ? '' : formatCode(value);
    const ownRows = [[formatCode(path + name), defaultCell, field.description ?? '']];
    return nestedRows.length > 0 ? [...(field.description ? ownRows : []), ...nestedRows] : ownRows;
  });
}

const listFields = (schema) =>
  Object.keys(schema?.properties ?? {}).map((name) => formatCode(name + (schema.required?.includes(name) ? '' : '?')));

test('docs/reference.md matches the code', async () => {
  const { url, tools } = (await startBareControl({}, { plugins })).control;
  const { paths } = (await sendRequest(url, 'GET', '/api/openapi.json')).json;
  const routeRows = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { summary, parameters = [], requestBody }]) => {
      const query = parameters
        .filter((parameter) => parameter.in === 'query')
        .map(({ name, required }) => formatCode(name + (required ? '' : '?')));
      return [
        formatCode(`${method.toUpperCase()} ${path}`),
        summary,
        [...query, ...listFields(requestBody?.content['application/json']?.schema)].join(' '),
      ];
    }),
  );
  const toolRows = Object.entries(tools).map(([name, { description, input }]) => [
    formatCode(name),
    description,
    listFields(z.toJSONSchema(input, { io: 'input' })).join(' '),
  ]);
  const social = SocialConfig.parse({ bluesky: { handle: 'x', password: 'x' }, moltbook: { apiKey: 'x' } });
  const socialRows = [...createTools(social)].map(([name, { description, hats, input }]) => [
    formatCode(name),
    [hats].flat().join(', '),
    description,
    listFields(z.toJSONSchema(input, { io: 'input' })).join(' '),
  ]);

  const parseMinimalConfig = (listKey) => Config.parse({ [listKey]: [{ name: 'x' }], host: { domain: 'x.x' } });
  const defaults = {
    ...parseMinimalConfig('people'),
    agents: [{ ...parseMinimalConfig('agents').agents[0], social }],
    settings: Settings.parse({}),
  };

  await expect(`# Reference

Made from the code by \`npm test -- test/docs -u\`.

## Commands

\`magenta\` when installed, \`./magenta.sh\` in a checkout. \`--help\` explains each option. \`--home\` (or \`MAGENTA_HOME\`) names
the home, by default \`~/.magenta\`. \`--server\` (or \`MAGENTA_SERVER\`) names the server, and \`MAGENTA_TOKEN\` gives a token.

${formatTable(['Command', 'Does', 'Options'], buildCommandRows(createProgram()))}

## Settings in magenta.yaml

The file is reloaded when it changes. A bad edit is reported by line, and the last good version stays in force.

${formatTable(['Key', 'Default', 'Meaning'], buildSettingRows(z.toJSONSchema(Config, { io: 'input' }), defaults))}

## Routes

[The API](api.md) has the conventions, and \`/api/openapi.json\` every field.

${formatTable(['Route', 'Does', 'Query or body'], routeRows)}

## Tools at /mcp

${formatTable(['Tool', 'Does', 'Input'], toolRows)}

## Tools of [the social agent](social.md)

${formatTable(['Tool', 'Hats', 'Does', 'Input'], socialRows)}
`).toMatchFileSnapshot('../docs/reference.md');
});
