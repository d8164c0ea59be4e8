// The script's modules, for the tests that call them directly.

export { answerOf } from "../../webmcp_proxy/browser/src/call/answer";
export { forwardOf } from "../../webmcp_proxy/browser/src/form/buttons";
export { Form } from "../../webmcp_proxy/browser/src/form/form";
export { isRead } from "../../webmcp_proxy/browser/src/form/search";
export { mayBeNotice } from "../../webmcp_proxy/browser/src/page/notices";
export { beginReading, pageLines, readAhead } from "../../webmcp_proxy/browser/src/page/page_lines";
export { mayHold, readResult, shown } from "../../webmcp_proxy/browser/src/page/results";
export { linesOf, textOf } from "../../webmcp_proxy/browser/src/page/text";
export { isShown, isUsable } from "../../webmcp_proxy/browser/src/page/visibility";
export { hashOf } from "../../webmcp_proxy/browser/src/platform/storage";
export { hitsOn, searchWordsIn } from "../../webmcp_proxy/browser/src/search/search_hits";
