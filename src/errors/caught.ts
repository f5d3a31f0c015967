export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Runs `attempt`, and returns undefined if it throws. */
export function orNothing<Value>(attempt: () => Value): Value | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}
