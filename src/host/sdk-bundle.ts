// The entry of dist/sdk.js, which a host loads when its first agent or helper needs the MCP SDK.
export * as client from '@modelcontextprotocol/client';
export * as server from '@modelcontextprotocol/server';
export * as stdio from '@modelcontextprotocol/server/stdio';
