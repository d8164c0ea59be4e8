// The tool `site_forms`, which tells an agent where the forms of other pages are.

import { decoded, withoutFragment } from "./page/address";
import { cut } from "./page/text";
import { all, attribute, groupBy, unique } from "./platform/dom";
import { register } from "./platform/host";
import type { Scope } from "./platform/scope";
import { settings } from "./settings";

const NAME = "site_forms";
const INTRODUCTION = "Open a page to get its form as a tool. ";
const MORE = "Call this for more.";
const MOST_IN_DESCRIPTION = 500; // A model pays for these characters on every turn.
const MOST_IN_ANSWER = 1300; // With what is wrapped around the list, an answer fits 1,500.
const MOST_ABOUT_A_FORM = 300;

let offer: { meaning: string; scope: Scope } | undefined;

/** Lists the forms that are not on this page. `namesHere` are the form tools that we offer on it. */
export function offerSiteForms(namesHere: string[]): void {
  if (window.top != window) return; // The page around this frame has the tool.
  const stamped = all("form[toolname]").map((form) => attribute(form, "toolname"));
  const taken = [...namesHere, ...stamped];
  const forms = settings.siteForms.filter(
    ({ name, page }) => !taken.includes(NAME) && !taken.includes(name) && !isThisPage(page),
  );
  const meaning = JSON.stringify(forms);
  if (meaning == offer?.meaning) return;
  offer?.scope.end();
  offer = forms.length ? { meaning, scope: registerFor(forms) } : undefined;
}

function isThisPage(page: string): boolean {
  const plain = (address: string) => decoded(withoutFragment(address)).replace(/\/(?=\?|$)/, "");
  // A fragment may be a route, and so another page.
  const isAtFragment = !page.includes("#") || page.endsWith(location.hash || "#");
  return isAtFragment && plain(page) == plain(location.pathname + location.search);
}

function registerFor(forms: SiteForm[]): Scope {
  const hasSeveralParts = !!answerFrom(forms, 0).next;
  const properties = hasSeveralParts ? { from: { type: "integer" } } : {};
  return register(
    {
      name: NAME,
      description: descriptionOf(forms),
      inputSchema: { type: "object", properties },
      annotations: { readOnlyHint: true },
    },
    async ({ from }) => answerFrom(forms, Math.max(0, Math.trunc(Number(from)) || 0)),
  );
}

/** Names each form and its page, as many as fit. */
export function descriptionOf(forms: SiteForm[]): string {
  const entries = [...groupBy(forms, ({ page }) => page)].map(
    ([page, onIt]) => `${unique(onIt.map(({ name }) => name)).join(", ")}: ${page}`,
  );
  const whole = INTRODUCTION + entries.join(" ; ");
  if (whole.length <= MOST_IN_DESCRIPTION) return whole;
  let start = INTRODUCTION;
  for (const entry of entries) {
    const longer = `${start}${entry} ; `;
    if (longer.length + MORE.length <= MOST_IN_DESCRIPTION) start = longer;
  }
  return start + MORE;
}

/** As many forms as fit an answer, and always at least one. */
export function answerFrom(forms: SiteForm[], from: number): { forms: SiteForm[]; next?: string } {
  const listed: SiteForm[] = [];
  for (const form of forms.slice(from)) {
    const brief = { ...form, description: cut(form.description, MOST_ABOUT_A_FORM) };
    if (listed.length && JSON.stringify([...listed, brief]).length > MOST_IN_ANSWER) {
      return { forms: listed, next: `Call again with from: ${from + listed.length}` };
    }
    listed.push(brief);
  }
  return { forms: listed };
}
