import * as vscode from 'vscode';
import { describeProblem, type ConfigProblem, type LiveConfig } from '../../config/live-config';
import { isSamePath } from '../../fs/paths';
import { listen } from '../listen';
import { StateNotice } from '../notices';
import { plainLine } from '../plain-text';

function rangeOf({ line, column }: ConfigProblem): vscode.Range {
  return new vscode.Range(line - 1, column - 1, line - 1, column - 1);
}

function diagnosticOf(problem: ConfigProblem): vscode.Diagnostic {
  const { Error, Warning } = vscode.DiagnosticSeverity;
  const severity = problem.severity === 'error' ? Error : Warning;
  const diagnostic = new vscode.Diagnostic(rangeOf(problem), plainLine(problem.message, 900), severity);
  diagnostic.source = 'Callkeeper';
  return diagnostic;
}

function announce(problem: ConfigProblem, notice: StateNotice): void {
  // Whoever has the file in view sees the squiggle, and may be halfway through an edit.
  if (vscode.window.visibleTextEditors.some(({ document }) => isSamePath(document.uri.fsPath, problem.file)))
    return;
  const open = () =>
    vscode.window.showTextDocument(vscode.Uri.file(problem.file), { selection: rangeOf(problem) });
  const text = `Callkeeper keeps its last good config, because of ${describeProblem(problem)}`;
  notice.show(text, { 'Open Config': open });
}

/** Keeps the config's faults in Problems, at their lines. */
export function showConfigProblems(config: LiveConfig): vscode.Disposable {
  const diagnostics = vscode.languages.createDiagnosticCollection('callkeeper');
  const notice = new StateNotice();
  let announced: string | undefined;

  function render(): void {
    diagnostics.clear();
    diagnostics.set(config.problems.map((each) => [vscode.Uri.file(each.file), [diagnosticOf(each)]]));
    const error = config.problems.find(({ severity }) => severity === 'error');
    if ((error && describeProblem(error)) === announced) return;
    notice.clear();
    if (error) announce(error, notice);
    announced = error && describeProblem(error);
  }

  render();
  return vscode.Disposable.from(diagnostics, notice, listen(config, 'change', render));
}
