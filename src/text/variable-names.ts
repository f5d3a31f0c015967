// Windows takes an environment variable's name in any case, and usually spells PATH as `Path`. `process.env`
// knows that, but a copy of it does not.
type Variables = Readonly<Record<string, string | undefined>>;

export function variableIn(env: Variables, name: string, platform = process.platform): string | undefined {
  if (Object.hasOwn(env, name)) return env[name];
  if (platform !== 'win32') return undefined;
  return Object.entries(env).find(([other]) => other.toUpperCase() === name.toUpperCase())?.[1];
}

/** Later variables replace earlier ones of the same name. */
export function mergeVariables<Value>(
  layers: readonly (Readonly<Record<string, Value>> | undefined)[],
  platform = process.platform,
): Record<string, Value> {
  const entries = layers.flatMap((layer) => Object.entries(layer ?? {}));
  if (platform !== 'win32') return Object.fromEntries(entries);
  return Object.fromEntries(new Map(entries.map((entry) => [entry[0].toUpperCase(), entry])).values());
}
