// `server.cjs OWN [ORPHAN]` writes its pid to the file OWN and runs until it is stopped, or exits if that is "-".
// First it leaves another server behind, whose parent has gone.
const { spawn, spawnSync } = require('node:child_process');
const { writeFileSync } = require('node:fs');

const [own, orphan] = process.argv.slice(2);
const options = { detached: true, stdio: 'ignore' };

if (own === 'parent') spawn(process.execPath, [__filename, orphan], options).unref();
else if (orphan) spawnSync(process.execPath, [__filename, 'parent', orphan], options);
if (own.endsWith('.pid')) {
  writeFileSync(own, String(process.pid));
  setInterval(() => undefined, 1000);
}
