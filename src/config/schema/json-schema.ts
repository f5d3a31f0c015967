import * as z from 'zod/mini';
import { configSchema } from './config';
import { described } from './units';

/** What gives a config completion and hovers in the editor. */
export function configJsonSchema(): object {
  const written = z.extend(configSchema, {
    servers: described(configSchema.shape.mcpServers.clone(), 'The same as "mcpServers".'),
    $schema: z.optional(z.string()),
  });
  return {
    ...z.toJSONSchema(written, { io: 'input', target: 'draft-7' }),
    title: 'Callkeeper config',
    // VS Code's own keywords, which let a .json file have these.
    allowComments: true,
    allowTrailingCommas: true,
  };
}
