/** The version in package.json, which a test holds it to: a bundled app has no package.json of ours. */
export const VERSION = '0.1.0';
