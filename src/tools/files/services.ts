import type { Config } from '../../config/schema/config';
import type { Boundaries } from './boundaries';
import type { Locator, Target } from './locator';
import type { SeenLinesStore } from './seen-lines-store';

/** What the file tools of one host share. */
export interface FileToolServices {
  readonly config: () => Config;
  readonly locator: Locator;
  readonly boundaries: Boundaries;
  readonly seenLines: SeenLinesStore;
  readonly isUnsaved: (target: Target) => boolean;
}
