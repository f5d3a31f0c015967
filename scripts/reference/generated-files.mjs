import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { checkout } from '../programs.mjs';
import { cliPage } from './cli.mjs';
import { configKeysPage, configSchema } from './config-keys.mjs';
import { editorCommandsPage } from './editor-commands.mjs';
import { toolArgumentsPage } from './tool-arguments.mjs';

const page = (blocks) => ['<!-- Written by `npm run reference`. Do not edit. -->', ...blocks].join('\n\n');

/** Resolves with the path and the text of each. It needs a build. */
export async function generatedFiles() {
  const schema = await configSchema();
  const files = {
    'media/callkeeper.schema.json': JSON.stringify(schema),
    'docs/reference/config-keys.md': page(configKeysPage(schema)),
    'docs/reference/cli.md': page(cliPage()),
    'docs/reference/editor-commands.md': page(editorCommandsPage()),
    'docs/reference/tool-arguments.md': page(await toolArgumentsPage()),
  };
  return Promise.all(
    Object.entries(files).map(async ([name, text]) => {
      const filepath = join(checkout, name);
      return [filepath, await format(text, { ...(await resolveConfig(filepath)), filepath })];
    }),
  );
}
