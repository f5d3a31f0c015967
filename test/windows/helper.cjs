// A small MCP server, whose one tool says how the server was started.
const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'started', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'started', inputSchema: { type: 'object' } }] }),
  'tools/call': () => {
    require('node:fs').writeFileSync('started.txt', '');
    const facts = { pid: process.pid, args: process.argv.slice(2), path: process.env.PATH };
    return { content: [{ type: 'text', text: JSON.stringify(facts) }] };
  },
};

require('node:readline')
  .createInterface(process.stdin)
  .on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    const reply = results[method]
      ? { result: results[method](params) }
      : { error: { code: -32601, message: method } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
  });
