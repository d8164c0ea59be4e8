import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv"] },
  {
    ...js.configs.recommended,
    files: ["webmcp_proxy/**/*.js"],
    languageOptions: { globals: { ...globals.browser, settings: "readonly" } },
  },
];
