// Tests the browser script's pure functions in Node. Arguments choose files by a part of their name.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const wanted = process.argv.slice(2);
const tests = readdirSync(here)
  .filter((name) => name.endsWith(".test.ts"))
  .filter((name) => wanted.length == 0 || wanted.some((part) => name.includes(part)));

/**
 * Leaves out each module that a test does not use, since some read the DOM as they load.
 * @type {import("esbuild").Plugin}
 */
const dropUnusedModules = {
  name: "drop-unused-modules",
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData) return undefined;
      const found = await bundler.resolve(path, { kind, resolveDir, pluginData: true });
      return { path: found.path, errors: found.errors, sideEffects: false };
    });
  },
};

const outdir = mkdtempSync(join(tmpdir(), "script-tests-"));
try {
  await build({
    entryPoints: tests.map((name) => join(here, name)),
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    platform: "node",
    format: "esm",
    sourcemap: "inline",
    plugins: [dropUnusedModules],
  });
  const files = readdirSync(outdir).map((name) => join(outdir, name));
  const options = ["--enable-source-maps", "--test", "--test-reporter=spec"];
  const { status } = spawnSync(process.execPath, [...options, ...files], { stdio: "inherit" });
  process.exitCode = status ?? 1;
} finally {
  rmSync(outdir, { recursive: true });
}
