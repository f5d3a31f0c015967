import { resolve } from 'node:path';
import { hasOption, optionValues, readOptions } from '../../bash/options';
import { folderAt, type Step } from '../builtin/steps';
import { readProjectFile, type LaunchedLine } from './project-files';

const SYNTAX = { short: 'BiknqsC:f:', long: 'directory: file:', anywhere: true };
const ASSIGNMENT = /^(?:export +|override +)?([\w.-]+) *([:?+]{0,2})= *(.*)$/;
const MAX_EXPANSIONS = 1000;
const MAX_DEPTH = 16;

interface Rule {
  needs: string[];
  recipe: string[];
}

/** Reads plain rules and variables. Functions and includes are not followed, and conditions all hold. */
function readMakefile(text: string, overrides: string[]) {
  const variables = new Map([['MAKE', 'make']]);
  const fixed = new Map(overrides.map((text) => [text.split('=', 1)[0], text.slice(text.indexOf('=') + 1)]));
  let expansions = 0;
  const expand = (source: string): string =>
    source.replace(/\$(?:(\$)|[({]([\w.-]+)[)}])/g, (_, dollar?: string, name: string = '') => {
      const value = fixed.get(name) ?? variables.get(name) ?? '';
      return dollar ?? (expansions++ < MAX_EXPANSIONS ? expand(value) : '');
    });

  const rules = new Map<string, Rule>();
  let open: Rule[] = [];
  for (const line of text.replaceAll('\\\n', ' ').split('\n')) {
    const [statement = ''] = line.split('#', 1);
    const [, name, operator, value = ''] = ASSIGNMENT.exec(statement) ?? [];
    const [, targets, needs = '', recipe] = /^([^:=]+)::?([^;=]*)(?:;(.*))?$/.exec(statement) ?? [];
    if (line.startsWith('\t')) for (const rule of open) rule.recipe.push(line);
    else if (name) {
      const earlier = variables.get(name);
      if (operator === '+') variables.set(name, `${earlier ?? ''} ${value}`);
      else if (operator !== '?' || earlier === undefined) variables.set(name, value.trim());
    } else if (targets) {
      open = (expand(targets).match(/\S+/g) ?? []).map((target) => {
        const rule = rules.get(target) ?? { needs: [], recipe: [] };
        rule.needs.push(...(expand(needs).match(/\S+/g) ?? []));
        if (recipe) rule.recipe.push(recipe);
        rules.set(target, rule);
        return rule;
      });
    }
  }
  const first = variables.get('.DEFAULT_GOAL') ?? [...rules.keys()].find((target) => !/^\.|%/.test(target));
  return { rules, expand, first };
}

/** The recipes that a `make` command would run. */
export function recipeLines(step: Step): LaunchedLine[] {
  const options = readOptions(step.words.slice(1), SYNTAX);
  const folder = folderAt(step.folder, optionValues(options, 'C', 'directory')[0]?.text ?? '.');
  if (folder === undefined || hasOption(options, 'n', 'dry-run', 'just-print', 'q')) return [];
  const [named] = optionValues(options, 'f', 'file');
  const text = (named ? [named.text] : ['GNUmakefile', 'makefile', 'Makefile'])
    .map((name) => readProjectFile(resolve(folder, name)))
    .find(Boolean);
  const operands = options.operands.map((word) => word.text);
  const overrides = operands.filter((operand) => operand.includes('='));
  const { rules, expand, first = '' } = readMakefile(text ?? '', overrides);

  const made = new Set<string>();
  const linesOf = (target: string, depth: number): LaunchedLine[] => {
    const rule = rules.get(target);
    if (!rule || made.has(target) || depth > MAX_DEPTH) return [];
    made.add(target);
    const own = rule.recipe.map(expand).map((source) => {
      const line = source.replace(/^[\s@+-]+/, '');
      const isFailureIgnored = /^[\s@+]*-/.test(source) || hasOption(options, 'i', 'ignore-errors');
      return { line, folder, isFailureIgnored };
    });
    return [...rule.needs.flatMap((need) => linesOf(need, depth + 1)), ...own];
  };
  // The number in `-j 4` is no target.
  const targets = operands.filter((operand) => !/=|^\d+$/.test(operand));
  return (targets.length > 0 ? targets : [first]).flatMap((target) => linesOf(target, 0));
}
