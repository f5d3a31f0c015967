import type { Lines, Span } from './text/lines';

/** Lines of a file that an error shows, so that the agent can correct its edit without another view. */
export interface Excerpt {
  readonly address: string;
  readonly lines: Lines;
  readonly spans: readonly Span[];
}

/** A file operation that failed and changed nothing. The message says why, and what to do next. */
export class FileError extends Error {
  constructor(
    message: string,
    readonly excerpt?: Excerpt,
  ) {
    super(message);
  }
}
