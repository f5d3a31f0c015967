import { editConfigText, type Change } from '../../config/config-edit';
import type { LiveConfig } from '../../config/live-config';
import { maskedDiff } from '../../config/text-diff';
import { readText } from '../../config/text-file';
import type { Candidate } from './candidates';

/** The rules go to the workspace's config, since its history is all that speaks for them. */
export function planAddingRules(config: LiveConfig, chosen: readonly Candidate[]) {
  const changes = chosen.map(({ rule }): Change => ({ path: ['approvals', 'rules', -1], value: rule }));
  const { file } = config.written('workspace');
  const before = readText(file) ?? '';
  return {
    file,
    diff: maskedDiff(file, before, editConfigText(file, before, changes).text),
    apply: () => config.editAll('workspace', changes),
  };
}
