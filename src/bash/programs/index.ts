import type { Family } from '../table/entry';
import { ARCHIVES_AND_PATCHES } from './archives-and-patches';
import { CALLKEEPER } from './callkeeper';
import { CLOUD } from './cloud';
import { CLUSTERS } from './clusters';
import { COMPILED_LANGUAGES } from './compiled-languages';
import { DOCKER } from './docker';
import { FILE_CHANGES } from './file-changes';
import { FILE_READERS } from './file-readers';
import { GH } from './gh';
import { GIT_CHANGES } from './git-changes';
import { GIT_READS } from './git-reads';
import { GIT_REFS } from './git-refs';
import { HTTP_CLIENTS } from './http-clients';
import { NODE_PACKAGES } from './node-packages';
import { NODE_TOOLS } from './node-tools';
import { PYTHON } from './python';
import { SEARCH } from './search';
import { SHELL_AND_SYSTEM } from './shell-and-system';
import { TEXT_SCRIPTS } from './text-scripts';

/** Every program that Callkeeper knows. CONTRIBUTING.md says how to add one. */
export const TABLE: Family = [
  SHELL_AND_SYSTEM,
  FILE_READERS,
  SEARCH,
  TEXT_SCRIPTS,
  FILE_CHANGES,
  ARCHIVES_AND_PATCHES,
  GIT_READS,
  GIT_CHANGES,
  GIT_REFS,
  GH,
  NODE_PACKAGES,
  NODE_TOOLS,
  PYTHON,
  COMPILED_LANGUAGES,
  HTTP_CLIENTS,
  DOCKER,
  CLUSTERS,
  CLOUD,
  CALLKEEPER,
].flat();
