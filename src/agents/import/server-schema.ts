import * as z from 'zod';

const scalar = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String);
const strings = z.record(z.string(), scalar.nullable());
const names = z.array(z.string());
const numeral = z
  .string()
  .regex(/^\d+(\.\d+)?$/)
  .transform(Number);
const amount = z.union([z.number().nonnegative(), numeral], 'expected a number');

/** Every key that some agent's server has and that means something here. */
export const serverSchema = z
  .object({
    type: z.string(),
    transportType: z.string(),
    command: z.string().min(1),
    args: z.array(scalar),
    env: strings,
    env_vars: z.unknown(),
    envFile: z.string(),
    cwd: z.string(),
    url: z.string().min(1),
    httpUrl: z.string().min(1),
    serverUrl: z.string().min(1),
    headers: strings,
    http_headers: strings,
    env_http_headers: z.record(z.string(), z.string()),
    bearer_token_env_var: z.string(),
    bearer_token: z.string(),
    oauth: z.record(z.string(), z.unknown()),
    auth: z.record(z.string(), z.unknown()),
    scopes: names,
    disabled: z.boolean(),
    enabled: z.boolean(),
    tools: z.unknown(),
    enabledTools: names,
    enabled_tools: names,
    includeTools: names,
    disabledTools: names,
    disabled_tools: names,
    excludeTools: names,
    timeout: amount,
    tool_timeout_sec: amount,
    startup_timeout_sec: amount,
    startup_timeout_ms: amount,
  })
  .partial()
  .loose();

export type Server = z.output<typeof serverSchema>;
