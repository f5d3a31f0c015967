import type { AgentId } from '../known';
import { claudeCodeHooks } from '../known/claude-code/hooks';
import { codexHooks } from '../known/codex/hooks';
import type { HookDialect } from './dialect';

/** Apart from `AGENTS`, so that a hook does not load the code of import and setup. */
export const HOOK_DIALECTS: Partial<Record<AgentId, HookDialect>> = {
  'claude-code': claudeCodeHooks,
  codex: codexHooks,
};
