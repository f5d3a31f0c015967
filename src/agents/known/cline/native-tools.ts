// What Cline's own tools do, and how it says that they ended. Its extension's older tools have other names.
import type { NativeCall, NativeEffect, NativeReport } from '../../../contracts/native';
import { asJson, asString, asStrings, isJson, type Json } from '../../../json/values';
import { singleQuoted } from '../../../text/single-quoted';
import * as effects from '../../hooks/effects';
import { effectFrom, NOT_UNDERSTOOD, responseText } from '../../hooks/fields';
import { patchEffect } from '../../hooks/patch';

/** Cline takes a list, a single item, or either under one of several names, and passes it on as it came. */
function itemsOf(args: Json, ...names: string[]): unknown[] {
  return [...names, 'input'].flatMap((name) => args[name] ?? []).concat(args);
}

const quoted = (word: string) => (/^[\w./=-]+$/.test(word) ? word : singleQuoted(word));

function commandsOf(args: Json): string[] {
  return itemsOf(args, 'commands').flatMap((item) => {
    const { command, cmd, args: words } = asJson(item);
    const text = asString(item) ?? asString(command ?? cmd);
    return text === undefined ? [] : [text, ...asStrings(words).map(quoted)].join(' ');
  });
}

/** Cline runs each command in a shell of its own, so one's `cd` or open quote must not reach into the next. */
function scriptOf(commands: readonly string[]): string {
  if (commands.length === 1 || process.platform === 'win32') return commands.join('\n');
  const reachesOn = /['"`\\<({=]|\b(cd|pushd|exit|exec)\b/;
  return commands.map((text) => (reachesOn.test(text) ? `bash -c ${quoted(text)}` : text)).join('\n');
}

function pathOf(item: unknown): unknown {
  return isJson(item) ? (item.path ?? item.file_path ?? item.filePath) : item;
}

export function effectOf(tool: string, args: Json): NativeEffect | undefined {
  switch (tool) {
    case 'run_commands':
    case 'execute_command': {
      const commands = commandsOf(args);
      return commands.length > 0 ? effects.commandEffect(scriptOf(commands)) : NOT_UNDERSTOOD;
    }
    case 'read_files':
    case 'read_file':
      return effects.readEffect(itemsOf(args, 'files', 'file_paths', 'paths').map(pathOf));
    case 'search_codebase':
    case 'search_files':
      return effects.searchEffect(args.path, args.file_pattern);
    case 'list_files':
      return effects.listEffect(args.path);
    case 'editor':
      return (args.insert_line ?? undefined) === undefined
        ? effects.replaceEffect(args.path, args.old_text, args.new_text)
        : effects.writeEffect(args.path);
    case 'write_to_file':
    case 'replace_in_file':
      return effects.writeEffect(args.path ?? args.absolutePath, args.content);
    case 'apply_patch':
      return effectFrom(args.input, patchEffect);
    case 'fetch_web_content':
    case 'web_fetch':
    case 'web_search':
      return effects.fetchEffect(
        itemsOf(args, 'requests').map((item) => asJson(item).url ?? asJson(item).query),
      );
    default:
      // An MCP tool is named server__tool.
      return tool.includes('__') || tool === 'use_mcp_tool' ? { kind: 'other' } : undefined;
  }
}

/** A tool has one outcome for each command or file. The call itself is a "success" even if all of them failed. */
export function reportOf({ effect }: NativeCall, output: unknown, hasFailed: boolean): NativeReport {
  const outcomes = [output].flat().filter((item): item is Json => isJson(item) && 'success' in item);
  if (outcomes.length === 0) {
    const text = responseText(output);
    if (hasFailed || asJson(output).isError) return { status: 'failed', text };
    return { status: effect.kind === 'command' ? 'ended' : 'succeeded', text };
  }
  const text = outcomes.map(({ result, error }) => responseText(result || error)).join('\n');
  const failure = outcomes.find(({ success }) => !success);
  const status = failure ? 'failed' : 'succeeded';
  if (effect.kind !== 'command') return { status, text };
  const code = failure ? /^Command exited with code (\d+)/.exec(String(failure.error))?.[1] : '0';
  return { status, text, exitStatus: code === undefined ? undefined : Number(code) };
}
