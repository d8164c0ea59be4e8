import { offerResultOfLastPage } from "./call/next_page";
import { registerExecTools } from "./exec_tools";
import { followForms } from "./follow_forms";
import { safely } from "./platform/scope";

safely(registerExecTools);
if (settings.rules.length) {
  safely(followForms);
  safely(offerResultOfLastPage);
}
