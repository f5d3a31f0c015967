import { valueAt } from '../config/jsonc';
import { stringifyJson } from '../json/exact-number';

/** What `${args.…}` and `${result.…}` stand for. */
export interface TemplateValues {
  args: unknown;
  result?: unknown;
}

/** A verifier that cannot be run as written. The message is a fixed phrase, safe to store as evidence. */
export class Unrunnable extends Error {}

const PLACEHOLDER = /\$\{((?:args|result)(?:\.[^.}]+)*)\}/g;
const WHOLE_PLACEHOLDER = new RegExp(`^${PLACEHOLDER.source}$`);

function lookUp(path: string, values: TemplateValues): unknown {
  const value = valueAt(values, path.split('.'));
  if (value === undefined) throw new Unrunnable(`\${${path}} has no value`);
  return value;
}

/** Turns a value into what stands in its place. */
type Place = (text: string) => string;

/** Replaces each placeholder once, so that a value which looks like one stays as it is. */
export function fill(template: string, values: TemplateValues, place: Place = (text) => text): string {
  return template.replace(PLACEHOLDER, (_, path: string) => {
    const value = lookUp(path, values);
    if (value === null) throw new Unrunnable(`\${${path}} is null`);
    return place(typeof value === 'string' ? value : stringifyJson(value));
  });
}

/** Fills every string in a JSON value. One that is a single placeholder keeps its value's type. */
export function fillValue(template: unknown, values: TemplateValues): unknown {
  if (typeof template === 'string') {
    const path = WHOLE_PLACEHOLDER.exec(template)?.[1];
    return path ? lookUp(path, values) : fill(template, values);
  }
  if (Array.isArray(template)) return template.map((item) => fillValue(item, values));
  if (typeof template !== 'object' || template === null) return template;
  return Object.fromEntries(Object.entries(template).map(([key, item]) => [key, fillValue(item, values)]));
}

/** The placeholders in a JSON value, each as its path: `args.title`. */
export function placeholdersIn(template: unknown): string[] {
  return [...(JSON.stringify(template) ?? '').matchAll(PLACEHOLDER)].map(([, path = '']) => path);
}

export function usesResult(template: unknown): boolean {
  return placeholdersIn(template).some((path) => path.startsWith('result'));
}

/** The names of the arguments that a JSON value's placeholders use. Undefined stands for `${args}`. */
export function argumentsIn(template: unknown): (string | undefined)[] {
  const paths = placeholdersIn(template).map((path) => path.split('.'));
  return paths.filter(([root]) => root === 'args').map(([, name]) => name);
}

export function fillUrl(template: string, values: TemplateValues): URL {
  const urlWith = (place: Place) => {
    const address = fill(template, values, place);
    if (!/^https?:/i.test(address) || !URL.canParse(address))
      throw new Unrunnable('its URL is not a valid HTTP address');
    return new URL(address);
  };
  if (urlWith(() => '1').origin !== urlWith(() => '2').origin)
    throw new Unrunnable("a value may not choose the URL's host");
  return urlWith((text) => {
    // Each of these would name the collection, or its parent, in place of one item.
    if (['', '.', '..'].includes(text))
      throw new Unrunnable('a value in a URL may not be empty, or only dots');
    return encodeURIComponent(text);
  });
}
