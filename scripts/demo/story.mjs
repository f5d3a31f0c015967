// What the demo's two agents do. project/README.md tells it to the user.
import { standInFor } from './stand-in.mjs';

const PATCH = `*** Begin Patch
*** Update File: shipping.mjs
@@
-const FREE_FROM = 100;
+const FREE_FROM = 50;
*** End Patch`;

/**
 * `stage` has the `root` for the agents' homes, the workspace's `folder`, Callkeeper's `state` folder, and
 * `say` for what the agents see. `beforeLast` holds back Codex's last command. Resolves with the two agents.
 */
export async function playStory(stage, beforeLast) {
  const claude = await standInFor('claude-code', stage, '--builtins', 'shell,jobs');
  const codex = await standInFor('codex', stage);
  const tools = await claude.connect();

  await claude.native('Read', { file_path: 'cart.mjs' }, () => claude.read('cart.mjs'));
  await codex.command('grep -n FREE_FROM shipping.mjs');
  await codex.native('apply_patch', { command: PATCH }, () => codex.replace('shipping.mjs', '100', '50'));

  const edit = { file_path: 'cart.mjs', old_string: 'sum + price', new_string: 'sum + price * count' };
  const applyEdit = () => claude.replace(edit.file_path, edit.old_string, edit.new_string);
  await claude.native('Edit', edit, applyEdit, { prompts: true });
  await tools.finish(await tools.call('everything__get-sum', { a: 19, b: 23 }));

  const job = await tools.call('shell', { command: 'npm test', expect: 'report.txt' });
  async function meanwhile() {
    if (job) await codex.command('npm test');
    await beforeLast;
    await codex.command('rm -rf orders', { prompts: true });
    await codex.endTurn();
  }
  await Promise.all([tools.finish(job).then(claude.endTurn), meanwhile()]);
  await tools.close();
  return { claude, codex };
}
