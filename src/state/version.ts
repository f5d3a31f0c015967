/** The build replaces this with the package's version. */
export const VERSION = process.env.CALLKEEPER_VERSION ?? '0.0.0';
