// Bundles src/ into built/, which is committed so that installing needs no Node.
// With --check, it writes nothing, and fails if built/ is out of date.

import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

/** @type {(name: string, options: import("esbuild").BuildOptions) => void} */
function build(name, options) {
  const { outputFiles = [] } = buildSync({
    absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
    entryPoints: [`src/${name}.ts`],
    outdir: "built",
    bundle: true,
    minify: true,
    target: "es2022",
    write: false,
    ...options,
  });
  for (const { path, text } of outputFiles) {
    if (!process.argv.includes("--check")) writeFileSync(path, text);
    else if (readFileSync(path, "utf8") != text) {
      console.error(`${path} is out of date; run npm run build`);
      process.exitCode = 1;
    }
  }
}

build("loader", { format: "iife" });
build("main", { format: "esm", inject: ["src/platform/globals.ts"] });
