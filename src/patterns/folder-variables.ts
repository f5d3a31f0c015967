// The variables that a rule's `path` may begin with. Taken as a name, one would make the rule match nothing.

const WORKSPACE = /^\$\{workspaceFolder\}(?=[\\/]|$)/;
const HOME =
  /^(\$\{(userHome|(env:)?(HOME|USERPROFILE))\}|\$HOME|\$env:USERPROFILE|%USERPROFILE%)(?=[\\/]|$)/i;

export const withoutFolderVariable = (path: string) => path.replace(WORKSPACE, '.').replace(HOME, '~');

export const hasOtherVariable = (path: string) =>
  /^(%\w+%|\$env:\w+)[\\/]|\$\{[\w:]+\}/i.test(withoutFolderVariable(path));
