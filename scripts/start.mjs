// `npm start`: from a fresh clone to a VS Code in which two scripted agents are at work.
import { installDependencies, run } from './programs.mjs';

installDependencies();
run('npm', ['run', 'build']);
const { runDemo } = await import('./demo/demo.mjs');
await runDemo();
