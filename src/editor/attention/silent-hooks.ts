import { HookActivity } from '../../agents/hooks/activity';
import { AgentProfiles } from '../../agents/profiles';
import { hookStatuses } from '../../agents/setup/hook-status';
import { FileWatch } from '../../state/file-watch';
import { hookRow } from './attention-rows';
import type { Row } from '../sidebar/row';

/** The rows for installed hooks that do not run. `setup` and the hooks report from other processes. */
export class SilentHooks {
  private readonly watch: FileWatch;
  private readonly acknowledged = new Set<string>();
  private found: Row[] | undefined;

  constructor(
    private readonly home: string,
    onChange: () => void,
  ) {
    this.watch = new FileWatch([new AgentProfiles({ home }).folder, new HookActivity(home).folder], () => {
      this.found = undefined;
      onChange();
    });
  }

  rows(): Row[] {
    this.found ??= hookStatuses(this.home)
      .filter(({ state }) => state !== 'working')
      .map(hookRow);
    return this.found.filter(({ key }) => !this.acknowledged.has(key));
  }

  acknowledge(key: string): void {
    this.acknowledged.add(key);
  }

  dispose(): void {
    this.watch.close();
  }
}
