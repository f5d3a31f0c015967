/** How an agent's MCP client treats what a server says, where that decides what its model gets to read. */
export interface ClientQuirks {
  /** How much of a server's instructions it can be given, if not all. */
  readonly instructionCharacters?: number;
  /** Set if it ignores tools that are announced after its first list: how long that list may be held. */
  readonly listSeconds?: number;
}
