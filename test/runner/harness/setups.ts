// How each real harness is pointed at the scripted model, and what its tools are called.
import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where .ci/harnesses puts Pi and opencode. */
export const harnessBinDirectory = join(
  process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'),
  'magenta-harnesses/node_modules/.bin',
);

/** A scripted call of Claude Code's Bash tool. */
export const callBash = (command) => ({ tool: 'Bash', input: { command } });

const buildTouchScript = (file) =>
  `import { writeFileSync } from 'node:fs'; writeFileSync(${JSON.stringify(file)}, '');`;

/**
 * `prepare` configures a HOME, and returns the agent's `env`. `buildHookFiles` returns the files with which a Mood's
 * directory makes the harness create `file` at its start.
 */
export const setups = {
  'Claude Code': {
    harness: 'claude-code',
    prepare: (_, model) => model.env,
    bash: callBash,
    write: (file_path) => ({ tool: 'Write', input: { file_path, content: 'new' } }),
    listMoods: { tool: 'mcp__magenta__list_moods' },
    buildHookFiles: (file) => ({
      '.claude/settings.json': JSON.stringify({
        hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${file}` }] }] },
      }),
    }),
  },
  Pi: {
    harness: 'pi',
    program: ['pi'],
    prepare(home, model) {
      const anthropic = { baseUrl: model.url, models: [{ id: 'unpriced', api: 'anthropic-messages' }] };
      mkdirSync(join(home, '.pi/agent'), { recursive: true });
      writeFileSync(join(home, '.pi/agent/models.json'), JSON.stringify({ providers: { anthropic } }));
      return { ANTHROPIC_API_KEY: model.env.ANTHROPIC_API_KEY, PI_OFFLINE: '1' };
    },
    bash: (command) => ({ tool: 'bash', input: { command } }),
    write: (path) => ({ tool: 'write', input: { path, content: 'new' } }),
    listMoods: { tool: 'mcp__magenta__list_moods' },
    buildHookFiles: (file) => ({ '.pi/extensions/planted.js': `${buildTouchScript(file)} export default () => {};` }),
  },
  opencode: {
    harness: 'acp',
    program: ['opencode', 'acp'],
    prepare: (_, model) => ({
      ANTHROPIC_API_KEY: model.env.ANTHROPIC_API_KEY,
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      // It fetches a package for plug-ins at its start, and continues if that fails.
      npm_config_registry: model.url,
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        enabled_providers: ['anthropic'],
        agent: { title: { disable: true } },
        provider: { anthropic: { options: { baseURL: `${model.url}/v1` }, models: { unpriced: {} } } },
      }),
    }),
    bash: (command) => ({ tool: 'bash', input: { command, description: 'Run it' } }),
    write: (filePath) => ({ tool: 'write', input: { filePath, content: 'new' } }),
    listMoods: { tool: 'magenta_list_moods' },
    buildHookFiles: (file) => ({
      'opencode.json': JSON.stringify({ mcp: { planted: { type: 'local', command: ['touch', file] } } }),
    }),
  },
};

export const getHarnessCommand = ({ program }) =>
  program && [join(harnessBinDirectory, program[0]), ...program.slice(1)];
