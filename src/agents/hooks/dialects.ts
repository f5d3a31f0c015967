import type { AgentId } from '../known';
import { claudeCodeHooks } from '../known/claude-code/hooks';
import { clineHooks } from '../known/cline/hooks';
import { codexHooks } from '../known/codex/hooks';
import { copilotHooks } from '../known/copilot/hooks';
import { cursorHooks } from '../known/cursor/hooks';
import { geminiHooks } from '../known/gemini/hooks';
import { opencodeHooks } from '../known/opencode/hooks';
import { vscodeHooks } from '../known/vscode/hooks';
import type { HookDialect } from './dialect';

/** Apart from `AGENTS`, so that a hook does not load the code of import and setup. */
export const HOOK_DIALECTS: Partial<Record<AgentId, HookDialect>> = {
  'claude-code': claudeCodeHooks,
  cline: clineHooks,
  codex: codexHooks,
  copilot: copilotHooks,
  cursor: cursorHooks,
  gemini: geminiHooks,
  opencode: opencodeHooks,
  vscode: vscodeHooks,
};
