import { replyTooLarge, type HelperFault } from '../client/fault';

/** Takes a body's chunks in order, and returns the size of the largest message that each is part of. */
type Meter = (chunk: Uint8Array) => number;

/** An event is the lines before an empty one. A line ends in CR, LF or both (HTML, section 9.2.5). */
export function eventMeter(): Meter {
  let [eventBytes, lineBytes, afterReturn] = [0, 0, false];
  return (chunk) => {
    const text = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length).toString('latin1');
    const pieces = text.slice(afterReturn && text.startsWith('\n') ? 1 : 0).split(/\r\n?|\n/);
    if (text !== '') afterReturn = text.endsWith('\r');
    let largest = 0;
    for (const [index, { length }] of pieces.entries()) {
      if (index > 0 && lineBytes === 0) eventBytes = 0;
      lineBytes = (index > 0 ? 0 : lineBytes) + length;
      eventBytes += length;
      largest = Math.max(largest, eventBytes);
    }
    return largest;
  };
}

/** Breaks off a body, or an event stream, when one message in it passes the limit. */
export function bounded(
  response: Response,
  limit: number,
  onTooLarge: (fault: HelperFault) => void,
): Response {
  if (!response.body || (response.status >= 300 && response.status < 400)) return response;
  const isStream = response.headers.get('content-type')?.includes('text/event-stream');
  let bodyBytes = 0;
  const measure: Meter = isStream ? eventMeter() : (chunk) => (bodyBytes += chunk.length);
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      if (measure(chunk) <= limit) return stream.enqueue(chunk);
      const fault = replyTooLarge(limit);
      onTooLarge(fault);
      stream.error(fault);
    },
  });
  return new Response(response.body.pipeThrough(counter), response);
}
