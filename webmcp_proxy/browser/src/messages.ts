// Our own sentences to the agent. Two more come with the settings, as the server says them too.
// A model pays for every character on each turn, so each says what to do next in few words.

export const RESULT_TOOL = "form_result";
export const NOTHING_SENT = "Nothing was sent.";

export const MESSAGES = {
  loading: `On its way. Call ${RESULT_TOOL}.`,
  continue: "Step accepted. Call again with these parameters.",
  sent: "The site took it, and shows no message.",
  searched: "The site shows no list of results.",
  refused: "The site refused the form.",
  refusedField: "refused by the page",
  failed: "The form could not be filled.",
  cancelled: "The call was cancelled.",
  running: `Another call is running. Call ${RESULT_TOOL}.`,
  noButton: "Its button is missing.",
  disabled: "Its button is disabled.",
  notShown: "The form is not shown.",
  opened: "The form is open now. Call again with these parameters.",
  noCall: "This tab has no call to report.",
  inputGone: "The filled form is no longer here, and we saw no send. Ask the person.",
  repeated: "Not sent, as it repeats the last call. If that is meant, the person must send it.",
  inDoubt: "An earlier call may have sent this.",
};

/** `left` names what only the person can add. Without a caption, we do not know the button. */
export function askThePerson(left: string[], caption?: string): string {
  const first = left.length ? `add ${left.join(", ")}` : "check it";
  const last = caption ? `press "${caption}"` : "send it";
  return `Filled in, not sent. Ask the person to ${first} and ${last}. Then call ${RESULT_TOOL}.`;
}
