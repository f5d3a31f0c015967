import { afterAll, afterEach, beforeAll } from 'vitest';
import { patient } from '../../fixtures/config-file.mjs';
import { openEditor } from './editor.mjs';

/** Markup of every kind that some part of the editor would act on. */
export const HOSTILE = '$(zap) [x](command:workbench.action.quit) <b>b</b> **m** \u001b[31m \u202e';
export const HOSTILE_SHOWN = '$(zap) [x](command:workbench.action.quit) <b>b</b> **m** ⟨ESC⟩[31m ⟨U+202E⟩';

export const textOf = (result) => result.content.map(({ text }) => text ?? '').join('\n');
export const jobOf = (result) => result.content.find(({ type }) => type === 'resource_link').uri;

/** Opens one window for all the tests of a file. A test that fails leaves a screenshot. */
export function shareWindow(options, use) {
  let opened;
  beforeAll(async () => {
    opened = await openEditor({ ...options, config: patient(options.config) });
    const { writeConfig } = opened.editor;
    opened.editor.writeConfig = (next) => writeConfig(patient(next));
    await opened.window.keepNotifications();
    await use(opened);
  });
  afterEach(async ({ task }) => {
    if (task.result.state === 'fail')
      await opened.window.screenshot(`failed-${task.name.replace(/\W+/g, '-')}`);
    await opened.window.tidy();
  });
  afterAll(() => opened?.editor.close());
}
