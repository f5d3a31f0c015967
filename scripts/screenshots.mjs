// `npm run screenshots`: retakes media/screenshots/ from the demo, in a real VS Code.
import { join } from 'node:path';
import { checkout, installDependencies, run } from './programs.mjs';

installDependencies();
run('npm', ['run', 'build']);
const { startEditor } = await import('../test/editor/harness/editor.mjs');
const { Sidebar } = await import('../test/editor/harness/sidebar.mjs');
const { playStory } = await import('./demo/story.mjs');
const { createDemoWorkspace } = await import('./demo/workspace.mjs');

const editor = await startEditor({ viewport: { width: 1280, height: 760 } });
try {
  editor.writeConfig(createDemoWorkspace(editor.folder));
  const window = await editor.open();
  const { page } = window;
  const take = async (name) => {
    await page.mouse.move(640, 600);
    await page.screenshot({ path: join(checkout, 'media', 'screenshots', `${name}.png`) });
  };
  await window.activated();
  const sidebar = new Sidebar(window);
  await sidebar.open();
  await sidebar.only('Needs Attention', 'Calls');
  await window.execute('workbench.action.quickOpen', 'cart.mjs');
  await window.pick('cart.mjs');

  let goOn;
  const stage = { root: editor.root, folder: editor.folder, state: editor.home, say: () => undefined };
  const finished = playStory(stage, new Promise((resolve) => (goOn = resolve)));
  for (const asked of ['Edit', 'get-sum', 'shell']) {
    await window.statusItem('approvals').getByText(asked).waitFor();
    await window.answer('Allow once');
  }
  await window.respond('was promoted', 'Show Output');
  await page.locator('.output-view .view-line', { hasText: 'catalog' }).waitFor();
  await take('job');

  goOn();
  await window.review();
  await window.execute('notifications.clearAll');
  await sidebar.row('Calls', /rm -rf/).waitFor();
  await take('approval');
  await window.choose('Deny');
  await finished;

  await window.notification('Job ended').waitFor();
  await window.tidy();
  await window.execute('callkeeper.openRecord', (await editor.records()).find(({ job }) => job).call_id);
  await page
    .frameLocator('.webview.ready')
    .frameLocator('#active-frame')
    .getByText('npm test')
    .first()
    .waitFor();
  await take('record');
} finally {
  await editor.close();
}
