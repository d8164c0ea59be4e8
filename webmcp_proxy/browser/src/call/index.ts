// What the tools need in order to run a call.

export { type Call, refuse, run } from "./call";
export { answerOnArrival } from "./next_page";
