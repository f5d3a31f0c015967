import * as z from 'zod';
import { configSchema } from './config';

/** What gives a config completion and hovers in the editor. */
export function configJsonSchema(): object {
  const written = configSchema.extend({
    servers: configSchema.shape.mcpServers.describe('The same as "mcpServers".'),
    $schema: z.string().optional(),
  });
  return {
    ...z.toJSONSchema(written, { io: 'input', target: 'draft-7' }),
    title: 'Callkeeper config',
    // VS Code's own keywords, which let a .json file have these.
    allowComments: true,
    allowTrailingCommas: true,
  };
}
