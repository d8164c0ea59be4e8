import { appendFileSync, existsSync } from "node:fs";

export function failIfTold() {
  if (existsSync(`${process.env.STATE}/failing`)) throw new Error("told to fail");
}

/** Records the form, and says whether it was accepted. */
export function accept(form) {
  failIfTold();
  if (form.get("email").startsWith("blocked@")) return false;
  const values = JSON.stringify(Object.fromEntries(form));
  appendFileSync(`${process.env.STATE}/received.jsonl`, `${values}\n`);
  return true;
}
