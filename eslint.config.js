import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: [".venv", "webmcp_proxy/browser/{built,release_0_2}"] },
  {
    ...js.configs.recommended,
    files: ["webmcp_proxy/**/*.js"],
    languageOptions: { globals: globals.browser },
  },
  { files: ["webmcp_proxy/browser/build.js"], languageOptions: { globals: globals.node } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
];
