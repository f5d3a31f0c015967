// What each of two agents does with each server. `who` tells the agents apart, and `meet` waits for the other.
import { join } from 'node:path';
import { obtainChromium } from '../../../../scripts/vscode.mjs';
import { publishedHelper } from '../../../editor/harness/editor.mjs';
import { pinnedServer } from './pinned-servers.mjs';

const TEXT = 'naïve 👩‍💻 "quoted" \\ \u2028 \t end';
const BROWSER = ['--headless', '--isolated', '--no-sandbox', '--timeout-action', '60000'];

/**
 * `failures` counts the steps that are meant to fail, and `shows` is a text that the first agent must get. `varies`
 * matches what differs between any two runs of the server, such as the time.
 */
export const SERVERS = {
  everything: {
    shows: 'Echo: ann naïve',
    failures: 1,
    launch: () => publishedHelper('everything'),
    varies: /\d+:\d+:\d+\s[AP]M/g,
    async script({ call, request, who, meet }) {
      await call('echo', { message: `${who} ${TEXT}` });
      await call('get-sum', { a: 0.1, b: 2e21 });
      await call('get-sum', { a: 'one', b: 2 });
      await call('get-tiny-image');
      await call('get-annotated-message', { messageType: 'error', includeImage: true });
      await call('get-structured-content', { location: 'Chicago' });
      await call('get-resource-links', { count: 3 });
      await call('get-resource-reference', { resourceType: 'Text', resourceId: 2 });
      await meet();
      await call('trigger-long-running-operation', { duration: 0.3, steps: 3 }, { progressToken: who });
      await request('resources/read', { uri: 'demo://resource/dynamic/text/7' });
      await request('resources/read', { uri: 'demo://resource/static/document/features.md' });
      await request('prompts/get', { name: 'args-prompt', arguments: { city: who } });
    },
  },
  filesystem: {
    shows: 'ann 👩‍💻',
    failures: 1,
    launch: ({ data }) => publishedHelper('filesystem', data),
    async script({ call, who, meet, data }) {
      const path = join(data, `${who}.txt`);
      await call('write_file', { path, content: `${TEXT}\r\n${'line\n'.repeat(1000)}` });
      await call('edit_file', { path, edits: [{ oldText: 'naïve', newText: who }] });
      await meet();
      await call('read_text_file', { path });
      await call('read_media_file', { path });
      await call('directory_tree', { path: data });
      await call('read_text_file', { path: join(data, 'absent') });
      await call('list_allowed_directories');
    },
  },
  memory: {
    shows: '"name":"bob"',
    failures: 1,
    launch: ({ data }) => ({
      ...pinnedServer('memory'),
      env: { MEMORY_FILE_PATH: join(data, 'memory.jsonl') },
    }),
    async script({ call, who, meet }) {
      // The server rewrites its whole file with no lock, so the agents take turns.
      for (const turn of ['ann', 'bob']) {
        const entities = [{ name: who, entityType: 'agent', observations: [TEXT] }];
        if (turn === who) await call('create_entities', { entities });
        await meet();
      }
      await call('read_graph');
      await call('add_observations', { observations: [{ entityName: 'nobody', contents: ['x'] }] });
    },
  },
  thinking: {
    shows: '"thoughtHistoryLength":3',
    launch: () => pinnedServer('thinking'),
    async script({ call, who, meet }) {
      for (const thoughtNumber of [1, 2, 3]) {
        const step = { thought: `${who} ${TEXT}`, thoughtNumber, totalThoughts: 3 };
        await call('sequentialthinking', { ...step, nextThoughtNeeded: thoughtNumber < 3 });
        await meet();
      }
    },
  },
  clock: {
    shows: 'text/html;profile=mcp-app',
    launch: () => pinnedServer('clock', '--stdio'),
    varies: /\d{4}-\d\d-\d\dT[\d:.]+Z/g,
    async script({ call, callAsApp, request }) {
      await call('get-time');
      await request('resources/read', { uri: 'ui://get-time/mcp-app.html' });
      await callAsApp('get-time');
    },
  },
  playwright: {
    shows: '/ann clicked',
    failures: 1,
    launch: ({ data }) =>
      pinnedServer('playwright', ...BROWSER, '--executable-path', obtainChromium(), '--output-dir', data),
    varies: /\d{4}-\d\d-\d\dT[\d-]+Z/g,
    async script({ call, who, meet, site }) {
      await call('browser_navigate', { url: `${site}/${who}` });
      await meet();
      await call('browser_snapshot');
      await call('browser_click', { element: 'the button', target: 'button' });
      await meet();
      await call('browser_evaluate', { function: '() => [location.pathname, document.title]' });
      await call('browser_take_screenshot', { type: 'png' });
      await call('browser_click', { element: 'nothing', target: 'e999' });
      await call('browser_close');
    },
  },
};
