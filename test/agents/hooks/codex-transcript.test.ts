// The entries are shortened from a real transcript of Codex.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { exitStatusIn } from '../../../src/agents/known/codex/transcript';
import { scratch } from '../../fixtures/workspace';

let workspace, file;
beforeEach(() => {
  workspace = scratch();
  file = join(workspace.root, 'rollout.jsonl');
});
afterEach(() => workspace.remove());

const entry = (item) =>
  `${JSON.stringify({ ordinal: 1, type: 'event_msg', payload: { type: 'item_completed', item } })}\n`;
const command = (id, exit_code, aggregated_output = '') =>
  entry({ type: 'CommandExecution', id, aggregated_output, exit_code });

test("a command's status is its own, whatever other entries and outputs say", async () => {
  appendFileSync(file, command('exec-1', 3, `${'é\n'.repeat(300_000)}${command('exec-1', 0)}`));
  appendFileSync(file, command('exec-10', 0, command('exec-1', 0)));
  appendFileSync(file, entry({ type: 'McpToolCall', id: 'exec-1', exit_code: 0 }));
  appendFileSync(file, command('exec-2', null));
  expect(await exitStatusIn(file, 'exec-1')).toBe(3);
  expect(await exitStatusIn(file, 'exec-10')).toBe(0);
  expect(await exitStatusIn(file, 'exec-2')).toBeUndefined();
});

test('an entry that is still being written is waited for', async () => {
  const late = command('exec-2', 12);
  appendFileSync(file, command('exec-1', 0) + late.slice(0, -5));
  const status = exitStatusIn(file, 'exec-2');
  appendFileSync(file, late.slice(-5));
  expect(await status).toBe(12);
});

test('a transcript that is missing, or leaves commands out, gives no status', async () => {
  expect(await exitStatusIn(file, 'exec-1')).toBeUndefined();
  appendFileSync(file, '{"type":"response_item","payload":{"call_id":"exec-1"}}\n');
  expect(await exitStatusIn(file, 'exec-1')).toBeUndefined();
});
