// The script's second file, which is fetched when a tool is called. Most visitors never need it.

import "../main"; // So that the build puts all that both need into the first file.

export { type Call, refuse, run } from "./call";
export { answerOnArrival } from "./next_page";
