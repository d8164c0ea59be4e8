// The script's entry: it registers the tools, and keeps them in step with the page.

import { registerExecTools } from "./exec_tools";
import { followForms } from "./follow_forms";
import { followLastCall } from "./form_result";
import { askHostToWait } from "./platform/host";
import { safely } from "./platform/scope";
import { settings } from "./settings";

safely(registerExecTools);
if (settings.rules.length) {
  safely(followForms);
  safely(followLastCall);
}
safely(askHostToWait);
