// The entry point of the thread that SchemaChecker runs.
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/client/validators/ajv';
import { parentPort } from 'node:worker_threads';
import type { SchemaJob, SchemaVerdict } from './schema-checker';

const MAX_CACHED = 200;
const MAX_PROBLEM_LENGTH = 2000;

type Validator = ReturnType<AjvJsonSchemaValidator['getValidator']>;

const validators = new Map<string, Validator>();

function validatorOf(schema: string): Validator {
  // Each schema has an Ajv of its own, so that no `$id` reaches another.
  const validator =
    validators.get(schema) ??
    new AjvJsonSchemaValidator().getValidator(JSON.parse(schema) as Record<string, unknown>);
  if (validators.size >= MAX_CACHED) validators.clear();
  validators.set(schema, validator);
  return validator;
}

function judge(job: SchemaJob): SchemaVerdict {
  try {
    const validate = validatorOf(job.schema);
    const problem = 'value' in job ? validate(job.value).errorMessage : undefined;
    return problem ? { kind: 'invalid', why: problem.slice(0, MAX_PROBLEM_LENGTH) } : { kind: 'valid' };
  } catch (error) {
    return { kind: 'unchecked', why: (error as Error).message.slice(0, MAX_PROBLEM_LENGTH) };
  }
}

parentPort?.on('message', (job: SchemaJob) => parentPort?.postMessage(judge(job)));
parentPort?.postMessage('ready');
