// Carrying a press across a navigation: noticing that the page goes, and knowing the next page.

import { decoded, withoutFragment } from "../page/address";
import { arrivalOf, outgoing, type Requests } from "../page/requests";
import { clock, type Scope } from "../platform/scope";
import { hashOf } from "../platform/storage";
import type { Traffic } from "../verdict/recording";
import type { Attempt } from "./attempt";
import type { Departure } from "./last_call";
import { holdsMostOf } from "./own_request";

const SAME_NAVIGATION_MS = 1500;
const SENT_ONWARD_MS = 15_000;

/** `onLeave` is called when another document is about to be loaded. */
export function watchNavigation(
  scope: Scope,
  requests: Requests,
  onLeave: (event?: NavigateEvent) => void,
): void {
  if (!navigation) return scope.listen(window, "beforeunload", () => onLeave());
  // The page's own router may take a navigation over, so we listen after it.
  let routed: NavigateEvent | undefined;
  scope.replace(NavigateEvent.prototype, "intercept", (intercept, _, event) => {
    routed = event;
    return intercept();
  });
  const onNavigate = (event: NavigateEvent) => {
    const { url, sameDocument } = event.destination;
    const isDownload = event.downloadRequest !== null;
    if (sameDocument || isDownload || event.defaultPrevented || event == routed) return;
    if (url.startsWith("http")) onLeave(event);
    else requests.begin(outgoing("", url))({}); // For an address such as mailto:, the page stays.
  };
  scope.listen(navigation, "navigate", onNavigate, false);
}

export function departureBy(event: NavigateEvent | undefined, attempt: Attempt): Departure {
  const { press, traffic, filling } = attempt.observe();
  const { payload, submitted } = attempt;
  const url = event?.destination.url ?? "";

  function method(): string | undefined {
    if (submitted?.goesAhead()) return submitted.method;
    if (event?.formData) return "POST";
    const holdsInput = !!filling.searchWords || (!!payload && holdsMostOf(decoded(url), payload));
    return holdsInput && !traffic.request ? "GET" : undefined;
  }

  return {
    ...press,
    traffic,
    method: method(),
    address: event && hashOf(withoutFragment(url)),
    leftAt: clock(),
    leftFrom: navigation?.currentEntry?.id,
  };
}

/** True if this page was loaded by that very navigation, with its redirects. */
export function hasArrivedBy({ leftAt = 0, leftFrom }: Departure): boolean {
  const { from, navigationType } = navigation?.activation ?? {};
  const delay = Math.abs(performance.timeOrigin - leftAt);
  if (!from || from.id == leftFrom) return delay < SAME_NAVIGATION_MS;
  // A page may send itself onward before our script has run. A link would have added an entry.
  return navigationType == "replace" && delay < SENT_ONWARD_MS;
}

export function trafficOfArrival({ method, address, traffic }: Departure): Traffic {
  const { status, isRedirected: hasRedirects } = arrivalOf(performance);
  const [entry] = performance.getEntriesByType("navigation");
  // A browser counts no redirect that came by way of another site.
  const isElsewhere = !!address && !!entry && address != hashOf(withoutFragment(entry.name));
  const isRedirected = !method || !!traffic.request || hasRedirects || isElsewhere;
  const page = { method: isRedirected ? "GET" : method, status, isRedirected };
  // The form left earlier, by script or from a page that sent itself onward. A failure of either counts.
  const earlier = traffic.request && { ...traffic.request, isOpen: false };
  const hasEarlierSay = earlier && (!method || (earlier.status ?? 0) >= 400);
  const request = (status ?? 0) >= 400 || (method && !hasEarlierSay) ? page : earlier;
  return { ...traffic, request, mayHaveLeft: true };
}
