// The entry of dist/undici.js, which a host loads only for a proxy or a private certificate authority.
export { Agent, fetch, ProxyAgent } from 'undici';
