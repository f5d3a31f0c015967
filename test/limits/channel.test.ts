import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { configSchema } from '../../src/config/schema/config';
import { Channel } from '../../src/helpers/lifecycle/channel';
import { Redactor } from '../../src/secrets/redaction';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test.each([
  ['channelBytes', 'Earlier output was dropped'],
  ['channelTotalBytes', 'has reached output.channelTotalBytes'],
])('a channel shows all of output.%s, and says so at the next byte', (key, notice) => {
  let shown = '';
  const channel = new Channel({
    openSink: () => ({ append: (text) => (shown += text), replace: (text) => (shown = text) }),
    limits: () => configSchema.parse({ output: { [key]: 1000 } }).output,
    redactor: new Redactor(() => []),
  });
  const write = (text) => {
    channel.stderr(Buffer.from(text));
    vi.runAllTimers();
  };
  write('. '.repeat(499));
  expect(shown).toBe(`  ${'. '.repeat(499)}`);
  write('\n');
  expect(shown).toContain(notice);
});
