import { expect, test } from 'vitest';
import { agentItem, agentNews, STUCK_MS } from '../../src/editor/attention/agent-news';
import { countNeeds, summarize } from '../../src/editor/attention/summary';

const change = (ended, ...files) => ({
  session_id: 's',
  agent: 'Codex',
  files,
  times: { received: 0, ended },
});
const live = (after, since) => [{ sessionId: 's', agent: 'Codex', waiting: { after, since } }];

test('an agent is news for what ended after it was last acknowledged', () => {
  const changes = [change(30, 'b', 'c'), change(20, 'b'), change(10, 'a')];
  expect(agentNews(changes, live('turn', 40), { s: 10 })).toMatchObject([{ files: ['b', 'c'], at: 40 }]);
  expect(agentNews(changes, live('turn', 40), { s: 40 })).toEqual([]);
});

test('an agent at its own prompt is stuck only after a silence, and only that needs the user', () => {
  const itemsAt = (after, now) =>
    agentNews([], live(after, 1), {}).flatMap((news) => agentItem(news, [], now) ?? []);
  expect(itemsAt('prompt', STUCK_MS)).toEqual([]);
  const [stuck, idle] = [itemsAt('prompt', STUCK_MS + 1), itemsAt('turn', STUCK_MS + 1)];
  expect([countNeeds(stuck), summarize(stuck)]).toEqual([1, { parts: ['1 agent stuck'], isUrgent: true }]);
  expect([countNeeds(idle), summarize(idle)]).toEqual([0, { parts: ['1 agent idle'], isUrgent: false }]);
});
