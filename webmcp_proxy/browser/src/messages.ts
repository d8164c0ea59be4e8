// Our own sentences to the agent. Two more come with the settings, as the server says them too.

export const RESULT_TOOL = "form_result";
export const NOTHING_SENT = "Nothing was sent.";

export const MESSAGES = {
  loading:
    `The form is on its way, and the page is changing. When the next page has loaded, call its tool ${RESULT_TOOL}. ` +
    "If it has no such tool, the outcome is unknown: do not send the form again.",
  searching: `The page is changing. When the next page has loaded, call its tool ${RESULT_TOOL}.`,
  continue: "This step was accepted. Call the tool again, with the next step's parameters.",
  sent: "The site received the form, and shows no message.",
  searched: "The site shows no list of results.",
  refused: "The site refused the form.",
  failed: "The form could not be filled.",
  cancelled: "The call was cancelled.",
  noButton: "Its button is missing.",
  disabled: "Its button is disabled.",
  notShown: "The form is not shown.",
  notSentByPerson: "The person did not send it.",
  repeated:
    "Nothing was sent now, as the same was sent a moment ago. The person can still send it again by hand. The answer was:",
  locked:
    "An earlier call may have been sent, and its outcome is unknown. Ask the person to check; they can send the form by hand.",
};
