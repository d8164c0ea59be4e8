// Whether a form reached the site. Only its own request can tell, whatever the page says.

import type { OwnRequest, Recording } from "./recording";

/** With "failed", as with "perhaps", the site may have the form. But no word of its page counts. */
export type Delivery = "not sent" | "perhaps" | "failed" | "arrived";

export const fails = (request?: Pick<OwnRequest, "status">): boolean =>
  request?.status !== undefined && (request.status == 0 || request.status >= 400);

export function deliveryOf(it: Recording): Delivery {
  const { request, result } = it;
  if (request?.isOpen || request?.status === 0 || it.requestsDisagree) return "failed";
  if (it.asksForPassword && it.mayHaveLeft) return "failed";
  if (!request?.status) return it.mayHaveLeft ? "perhaps" : "not sent";
  // After a redirect, a 4xx is about the next page, and not about the form.
  const hasFailed = request.status >= (request.isRedirected ? 400 : 500);
  return hasFailed && !result?.namesStatus ? "failed" : "arrived";
}

/** A form that only looks like a search shows itself to be a write by what it sends. */
export function wasRead(it: Recording): boolean {
  const hasList = !!(it.hits ?? it.result?.reading.items);
  const hasWritten = it.request
    ? !/^(GET|)$/.test(it.request.method) && !it.request.isNamedARead
    : it.mayHaveLeft && !it.lines.length;
  return it.looksLikeRead && (!!it.isDeclaredRead || hasList || !hasWritten);
}
