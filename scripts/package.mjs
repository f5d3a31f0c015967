// `npm run package`: builds the .vsix for this machine, in the checkout.
// `npm run package -- TARGET...`, or `-- all`, builds those that are published, one for each platform.
import { TARGETS } from './package/targets.mjs';
import { installDependencies, run } from './programs.mjs';

installDependencies();
run('npm', ['run', 'build']);
const { packageExtension } = await import('./vsix.mjs');
const targets = process.argv.slice(2).flatMap((name) => (name === 'all' ? Object.keys(TARGETS) : name));
if (targets.length === 0) await packageExtension();
for (const target of targets) await packageExtension(undefined, target);
