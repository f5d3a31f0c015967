import { isJson, withoutNulls, type Json } from '../json/values';

/** A prompt, a resource or a completion, without the nulls for which a strict agent would refuse it whole. */
export function forwardedWithoutNulls(given: Json): Json {
  const result = withoutNulls(given);
  const { contents, messages, completion } = result;
  if (Array.isArray(contents)) result.contents = contents.map(blockWithoutNulls);
  if (Array.isArray(messages))
    result.messages = messages.map((message: unknown) =>
      isJson(message) ? { ...message, content: blockWithoutNulls(message.content) } : message,
    );
  if (isJson(completion)) result.completion = withoutNulls(completion);
  return result;
}

export function blockWithoutNulls(block: unknown): unknown {
  if (!isJson(block)) return block;
  const kept = withoutNulls(block);
  for (const key of ['annotations', 'resource']) if (isJson(kept[key])) kept[key] = withoutNulls(kept[key]);
  return kept;
}
