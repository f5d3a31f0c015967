/** In hex. Most hooks hash nothing, and loading Node's crypto would take a twentieth of their time. */
export function sha256(content: string | Buffer): string {
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(content).digest('hex');
}
