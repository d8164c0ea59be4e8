// The script's first file: it registers the tools, and keeps them in step with the page.

import { registerExecTools } from "./exec_tools";
import { followForms } from "./follow_forms";
import { loadCalls, NOTE_KEY } from "./load_calls";
import { safely } from "./platform/scope";
import { load } from "./platform/storage";
import { settings } from "./settings";

safely(registerExecTools);
if (settings.rules.length) safely(followForms);
if (load(NOTE_KEY)) {
  loadCalls()
    .then((calls) => calls.offerResultOfLastPage())
    .catch(() => {});
}
