/** Gives what `read` returns, and calls it again only once the code that is running now has ended. */
export function oncePerTick<Value>(read: () => Value): () => Value {
  let known: { value: Value } | undefined;
  return () => {
    if (!known) {
      known = { value: read() };
      process.nextTick(() => (known = undefined));
    }
    return known.value;
  };
}
