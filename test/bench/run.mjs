// `npm run bench`: measures every target, and prints the table for docs/reference/performance.md.
// `npm run bench -- latency flood` runs those groups alone. Each is a file in groups/.
import { readdirSync } from 'node:fs';
import { register } from 'node:module';
import { join, parse } from 'node:path';
import { installDependencies, run } from '../../scripts/programs.mjs';

const groups = readdirSync(join(import.meta.dirname, 'groups')).map((file) => parse(file).name);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : groups;
const unknown = chosen.filter((name) => !groups.includes(name));
if (unknown.length > 0) {
  console.error(`There is no group ${unknown.join(', ')}. The groups are: ${groups.join(', ')}.`);
  process.exit(2);
}
if (process.platform !== 'linux') {
  console.error('The bench reads /proc, so it runs on Linux only.');
  process.exit(2);
}

installDependencies();
run('npm', ['run', '--silent', 'build']);
// Certificates to load would slow the start of every Node alike, and flatter the ratios.
delete process.env.NODE_EXTRA_CA_CERTS;
// stdout is for the table alone, and the packager prints as it works.
console.log = console.info = () => undefined;
register('./typescript-hooks.mjs', import.meta.url);
const { Report } = await import('./report.mjs');

const report = new Report();
for (const name of chosen) await report.runGroup(name, await import(`./groups/${name}.mjs`));
// A group that ran out of time may still be waiting for something.
process.stdout.write(await report.markdown(), () => process.exit(report.allMet ? 0 : 1));
