// Each tool's last write in this tab, so that nothing is sent twice.

import { forwardOf } from "../form/buttons";
import type { Form } from "../form/form";
import { parseUrl, withoutFragment } from "../page/address";
import { attribute } from "../platform/dom";
import { clock } from "../platform/scope";
import { hashOf, load, save, toJson } from "../platform/storage";
import { mayBeStored } from "../verdict/decide";
import type { Answer } from "./answer";
import { withoutEchoes } from "./echoes";

const MEMORY_MS = 600_000;
const TOKEN_NAME = /token|nonce|csrf|xsrf|time|stamp|hash|signature|captcha|viewstate|refer/i;
// A long run of letters and digits, or an address to come back to.
const TOKEN_VALUE = /^(?=.*[a-z])(?=.*\d)\S{10,}$|^(\/|https?:)/i;

/** What a form is about, such as the product that it puts in the cart. All of it is hashes. */
interface Subject {
  /** Its action and its hidden values. */
  exact: number;
  /** The same, without the values that may be fresh tokens. */
  lasting: number;
  address: number;
  /** The address's path, and each of its parameters. */
  addressParts: number[];
  /** Tells one load of a page from the next. */
  loadedAt: number;
}

export interface Write {
  tool: string;
  /** The hash of each parameter's value. */
  input: Record<string, number>;
  /** The same for the form's earlier steps. */
  steps: Record<string, number>;
  subject: Subject;
  /** The exact subject once the site had answered, which may have renewed its hidden values. */
  renewed?: number;
}

interface LastWrite extends Write {
  at: number;
  answer: Answer;
}

const sameValues = (one: object, other: object) =>
  toJson(Object.entries(one).sort()) == toJson(Object.entries(other).sort());

function recent<T extends { at: number }>(key: string): T | undefined {
  const kept = load<T | null>(key);
  return kept && clock() - kept.at < MEMORY_MS ? kept : undefined;
}

function subjectOf(form: Form): Subject {
  const { button } = forwardOf(form);
  const action = parseUrl(form.setting("action", button) || location.href)?.href ?? "";
  const hidden = [...form.all("input[type=hidden]"), ...(button ? [button] : [])].map(
    (each) => [attribute(each, "name"), attribute(each, "value")] as const,
  );
  const lasting = hidden.filter(
    ([name, text]) => !TOKEN_NAME.test(name) && !TOKEN_VALUE.test(text),
  );
  return {
    exact: hashOf(withoutFragment(action) + toJson(hidden)),
    lasting: hashOf(withoutFragment(action) + toJson(lasting)),
    address: hashOf(withoutFragment(location.href)),
    addressParts: [location.pathname, ...new URLSearchParams(location.search)]
      .map(String)
      .map(hashOf),
    loadedAt: performance.timeOrigin,
  };
}

export function writeOf(form: Form, given: Input): Write {
  const tool = form.rule.name;
  const texts = Object.entries(given).map(([name, value]) => [name, String(value).trim()] as const);
  const input = Object.fromEntries(
    texts.filter(([, text]) => text).map(([name, text]) => [name, hashOf(text)]),
  );
  const earlier = recent<{ at: number; steps: Write["steps"] }>("steps:" + tool)?.steps ?? {};
  const steps = Object.entries(earlier).filter(([name]) => !Object.hasOwn(given, name));
  return { tool, input, steps: Object.fromEntries(steps), subject: subjectOf(form) };
}

/** Notes what the form is about now that the site has answered, unless that is another thing. */
export function noteRenewal(write: Write, form: Form): void {
  const { exact, lasting, addressParts } = subjectOf(form);
  // A site may lead back to the same page with a parameter more, such as ?sent=1.
  const isSamePage = write.subject.addressParts.every((part) => addressParts.includes(part));
  if (lasting == write.subject.lasting || isSamePage) write.renewed = exact;
}

/** `repeats` is the earlier answer. In doubt, only the person may send the form. */
export function compareWithLast(write: Write): { repeats?: Answer; isInDoubt?: boolean } {
  const last = recent<LastWrite>("lastWrite:" + write.tool);
  if (!last) return {};
  // A form that stays at its last step after sending is called again with that step alone.
  const hasSameSteps = !Object.keys(write.steps).length || sameValues(write.steps, last.steps);
  const hasSameInput = hasSameSteps && sameValues(write.input, last.input);
  const { exact, lasting, address, loadedAt } = write.subject;
  const wasReloaded = address == last.subject.address && loadedAt != last.subject.loadedAt;
  const isSameThing = [last.subject.exact, last.renewed].includes(exact) || wasReloaded;
  if (hasSameInput && isSameThing && !last.answer.changed) return { repeats: last.answer };
  const mayBeTheSame = hasSameInput && (isSameThing || lasting == last.subject.lasting);
  return { isInDoubt: mayBeTheSame || last.answer.outcome == "unknown" };
}

export function recordOutcome(write: Write, answer: Answer): void {
  const { tool, input, steps } = write;
  const at = clock();
  if (answer.outcome == "continue") save("steps:" + tool, { at, steps: { ...steps, ...input } });
  if (!mayBeStored(answer.outcome)) return;
  save("lastWrite:" + tool, { ...write, at, answer: withoutEchoes(answer) });
  save("steps:" + tool, null);
}
