// The script's entry: it registers the tools, and keeps them in step with the page.

import { registerExecTools } from "./exec_tools";
import { followForms } from "./follow_forms";
import { safely } from "./platform/scope";
import { offerResultOfLastPage } from "./result_tool";
import { settings } from "./settings";

safely(offerResultOfLastPage);
safely(registerExecTools);
if (settings.rules.length) safely(followForms);
