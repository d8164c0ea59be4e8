// Bundles src/ into built/, which is committed so that installing needs no Node.
// With --check, it writes nothing, and fails if built/ is out of date.

import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

/** @param {import("esbuild").BuildOptions} options */
const bundle = (options) =>
  buildSync({
    absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
    outdir: "built",
    bundle: true,
    minify: true,
    charset: "utf8",
    target: "es2022",
    write: false,
    ...options,
  }).outputFiles ?? [];

const files = [
  ...bundle({ entryPoints: ["src/loader.ts"], format: "iife" }),
  ...bundle({ entryPoints: ["src/main.ts"], format: "esm", inject: ["src/platform/globals.ts"] }),
  // No visitor gets this one. The authoring commands run it in a page, for any rule.
  ...bundle({
    entryPoints: ["src/explain.ts"],
    format: "iife",
    globalName: "explaining",
    define: { SETTINGS: JSON.stringify({ rules: [] }) },
    inject: ["src/platform/globals.ts"],
  }),
];

for (const { path, text } of files) {
  if (!process.argv.includes("--check")) writeFileSync(path, text);
  else if (readFileSync(path, "utf8") != text) {
    console.error(`${path} is out of date; run npm run build`);
    process.exitCode = 1;
  }
}
