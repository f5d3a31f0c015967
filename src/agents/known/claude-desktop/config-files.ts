import { win32 } from 'node:path';

export const CONFIG_NAME = 'claude_desktop_config.json';

/**
 * The config of each packaged (MSIX) install, given the folder names in `%LOCALAPPDATA%\Packages`. Windows
 * redirects such an app's `%APPDATA%` into its package, so it does not see a file in the usual place.
 */
export function packagedConfigFiles(packagesFolder: string, names: readonly string[]): string[] {
  return names
    .filter((name) => /^(Anthropic\w*\.)?Claude(Desktop)?_[a-z\d]{13}$/i.test(name))
    .map((name) => win32.join(packagesFolder, name, 'LocalCache', 'Roaming', 'Claude', CONFIG_NAME));
}

/**
 * Puts the file that the app reads first. A packaged app reads the usual file only while its package has
 * none of its own, so making one there would hide the user's settings.
 */
export function inReadingOrder(
  packaged: string[],
  usual: string,
  exists: (file: string) => boolean,
): string[] {
  const files = [...packaged, usual];
  return [...files.filter(exists), ...files.filter((file) => !exists(file))];
}
