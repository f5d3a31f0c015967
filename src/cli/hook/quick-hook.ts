import { HOOK_DIALECTS } from '../../agents/hooks/dialects';
import { hook, type JudgeAlone } from './hook';

/** Runs a well-formed `hook`. Undefined for any other: the full program prints help and usage errors. */
export function quickHook([agent = '', eventName]: string[], judgeAlone: JudgeAlone) {
  const dialect = Object.entries(HOOK_DIALECTS).find(([id]) => id === agent)?.[1];
  return dialect && !eventName?.startsWith('-') ? hook(agent, dialect, judgeAlone, eventName) : undefined;
}
