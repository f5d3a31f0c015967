import * as z from 'zod';
import { AT_OWN_PROMPT, type NativeCall, type NativeReport } from '../../contracts/native';
import type { Completion, Dispatch } from '../../contracts/tool';
import { digestOf } from '../../json/digest';
import { completionOf, NO_REPORT } from '../../tools/native/completion';
import type { Reply } from '../call';

/** What is needed to know a call again in its agent's later events. */
export const callKeySchema = z.object({
  /** The agent's conversation. */
  conversation: z.string(),
  id: z.string().optional(),
  actor: z.string().optional(),
  /** A digest of the tool and its effect, for events that carry no id. */
  fingerprint: z.string(),
  /** The agent's id for it as a background command. */
  task: z.string().optional(),
  /** It was left to its agent's own prompt, and nothing shows that the user has answered there. */
  isAtPrompt: z.boolean().optional(),
  /** When its first hook started. */
  at: z.number(),
});

export type CallKey = z.infer<typeof callKeySchema>;

export function keyOf(conversation: string, call: NativeCall, at: number): CallKey {
  const { id, actor, tool, effect } = call;
  const fingerprint = digestOf([tool, effect.kind === 'other' ? call.arguments : effect]);
  return { conversation, id, actor, fingerprint, at };
}

/** A native call that waits for its agent's report. */
export class PendingNativeCall {
  /** Settles once the hook may be answered, and the agent may run the call. */
  readonly dispatched: Promise<Dispatch>;
  /** The agent's word on how it ended, or the lack of one. */
  report: NativeReport | undefined;
  private readonly reported: Promise<NativeReport>;
  private resolveDispatched!: (dispatch: Dispatch) => void;
  private resolveReported!: (report: NativeReport) => void;
  private dispatch: Dispatch | undefined;

  constructor(
    readonly key: CallKey,
    /** Resolves once its terminal record is written. */
    readonly ended: () => Promise<Reply | undefined>,
  ) {
    this.dispatched = new Promise((resolve) => (this.resolveDispatched = resolve));
    this.reported = new Promise((resolve) => (this.resolveReported = resolve));
  }

  get callId(): string | undefined {
    return this.dispatch?.callId;
  }

  /** To dispatch a native call is to let its hook answer, and to wait. */
  readonly run = (dispatch: Dispatch): Promise<Completion> => {
    this.dispatch = dispatch;
    dispatch.signal.addEventListener('abort', () => this.end(NO_REPORT));
    if (this.key.isAtPrompt) dispatch.showWait(AT_OWN_PROMPT);
    this.resolveDispatched(dispatch);
    return this.reported.then(completionOf);
  };

  setAtPrompt(isAtPrompt: boolean): void {
    this.key.isAtPrompt = isAtPrompt;
    this.dispatch?.showWait(isAtPrompt ? AT_OWN_PROMPT : undefined);
  }

  /** Only the first report ends the call. One that follows the lack of a report is added as evidence. */
  end(report: NativeReport): void {
    const isLate = this.report?.status === 'unreported' && report.status !== 'unreported';
    if (this.report && !isLate) return;
    this.report = report;
    this.resolveReported(report);
    if (!isLate) return;
    const { reply, result } = completionOf(report);
    const status = report.exitStatus === undefined ? '' : `, with exit status ${report.exitStatus}`;
    this.dispatch?.late({ request: { reply } }, `The agent reported its end later${status}.`, result);
  }
}
