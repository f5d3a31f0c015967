// `npm run reference`: writes the config's JSON Schema and the generated pages of docs/reference/.
import { writeFileSync } from 'node:fs';
import { generatedFiles } from './reference/generated-files.mjs';

for (const [path, text] of await generatedFiles()) writeFileSync(path, text);
