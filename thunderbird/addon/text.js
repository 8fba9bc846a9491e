/** @type {(key: string, ...given: (string | number)[]) => string} */
export const text = (key, ...given) => messenger.i18n.getMessage(key, given.map(String));

/** @type {(error: unknown) => string} */
export const inWords = (error) => (error instanceof Error ? error.message : String(error));
