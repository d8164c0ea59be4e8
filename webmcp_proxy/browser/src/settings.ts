/** browser/script.py writes it at the top of the file. */
declare const SETTINGS: Settings;

export const settings = SETTINGS;
