// From a recording to an outcome.

import assert from "node:assert/strict";
import { test } from "node:test";
import { decide } from "../../webmcp_proxy/browser/src/verdict/decide";
import type { Outcome, Recording, Remark } from "../../webmcp_proxy/browser/src/verdict/recording";
import { complaintsIn, siteWords } from "../../webmcp_proxy/browser/src/verdict/site_words";
import { forAll, type Random } from "./random";

const FOREIGN = "Kia ora rawa atu"; // No word list has this language.
const arrived = (status = 200, more = {}) => ({ request: { method: "POST", status, ...more } });
const near = (text: string, more: Partial<Remark> = {}): Remark => ({
  text,
  isNear: true,
  ...more,
});
const notice = (text: string, more: Partial<Remark> = {}) =>
  near(text, { isNotice: true, ...more });
const tip = (more: Partial<Remark> = {}) =>
  notice(FOREIGN, { mark: "error", field: "email", ...more });

const recording = (it: Partial<Recording>): Recording => ({
  mayHaveLeft: !!it.request,
  looksLikeRead: false,
  pressedBy: "agent",
  button: "sends",
  form: "filled",
  invalidFields: [],
  personsFields: ["consent"],
  lines: [],
  ...it,
});

const result = (outcome: "success" | "error", namesStatus = false) => ({
  result: { outcome, namesStatus, reading: {} },
});
const READ = { looksLikeRead: true, request: { method: "GET", status: 200 } };
const REDIRECTED = { ...arrived(200, { isRedirected: true }), isNewDocument: true };
const CREATED: Partial<Recording> = {
  ...REDIRECTED,
  isAtOtherPath: true,
  form: "next step",
  lines: [near(FOREIGN, { showsInput: true })],
};

// prettier-ignore
const CASES: [string, Partial<Recording>, Outcome][] = [
  ["a 200 alone", arrived(), "unknown"],
  ["a blank form that comes back without a word", { ...REDIRECTED, form: "emptied" }, "unknown"],
  ["a blank form beside a side bar that changes", { ...REDIRECTED, form: "emptied", lines: [{ text: FOREIGN }] }, "unknown"],
  ["a blank form with a hint", { ...arrived(), form: "emptied", lines: [near("No file chosen", { field: "cv" })] }, "unknown"],
  ["new words and an emptied form", { ...arrived(), form: "emptied", lines: [near(FOREIGN)] }, "sent"],
  ["new words and no form", { ...REDIRECTED, form: "gone", lines: [{ text: FOREIGN }] }, "sent"],
  ["the same, marked as an error", { ...arrived(), form: "gone", lines: [notice(FOREIGN, { mark: "error" })] }, "unknown"],
  ["the same, with an apology", { ...arrived(), form: "emptied", lines: [near("Sorry, not today.")] }, "unknown"],
  ["the same, while the page is at work", { ...arrived(), form: "hidden", isBusy: true, lines: [near("Wait…")] }, "unknown"],
  ["red words and an emptied form", { ...arrived(), form: "emptied", lines: [near(FOREIGN, { mark: "red" })] }, "unknown"],
  ["red thanks and an emptied form", { ...arrived(), form: "emptied", lines: [near("Thank you.", { mark: "red" })] }, "sent"],
  ["thanks that are marked as danger", { ...arrived(), form: "emptied", lines: [notice("Thank you.", { mark: "warning" })] }, "sent"],
  ["red words alone", { ...arrived(), lines: [near(FOREIGN, { mark: "red" })] }, "unknown"],
  ["red words by a field", { ...arrived(), lines: [near(FOREIGN, { mark: "red", field: "email" })] }, "error"],
  ["an alert alone", { ...arrived(), lines: [notice(FOREIGN)] }, "unknown"],
  ["a warning over a filled form", { ...arrived(), lines: [notice(FOREIGN, { mark: "warning" })] }, "error"],
  ["a plain apology over a filled form", { ...arrived(), lines: [near("We cannot take it.")] }, "error"],
  ["a success mark over a filled form", { ...arrived(), lines: [notice(FOREIGN, { mark: "success" })] }, "sent"],
  ["a field that only looks good", { ...arrived(), lines: [notice(FOREIGN, { mark: "success", field: "email" })] }, "unknown"],
  ["marks that disagree", { ...arrived(), lines: [notice("A", { mark: "success" }), notice("B", { mark: "error" })] }, "unknown"],
  ["a success beside a warning", { ...arrived(), lines: [notice("A", { mark: "success" }), notice("B", { mark: "warning" })] }, "sent"],
  ["a yes in the reply", arrived(200, { reply: "yes" }), "sent"],
  ["a yes in the reply that the page denies", { ...arrived(200, { reply: "yes" }), lines: [near("It failed.")] }, "unknown"],
  ["a no in the reply outranks thanks", { ...arrived(200, { reply: "no" }), lines: [near("Thanks.")] }, "error"],
  ["a 422", arrived(422), "error"],
  ["a 404 after a redirect", arrived(404, { isRedirected: true }), "unknown"],
  ["a 500 under a result", { ...arrived(500), ...result("success") }, "unknown"],
  ["a 500 that a result names", { ...arrived(500), ...result("error", true) }, "error"],
  ["a result outranks a mark", { ...arrived(), ...result("success"), lines: [tip()] }, "success"],
  ["a login page", { ...REDIRECTED, form: "gone", asksForPassword: true, lines: [{ text: FOREIGN }] }, "unknown"],
  ["a mark on a field of a blank form from the server", { ...REDIRECTED, form: "emptied", lines: [tip()] }, "error"],
  ["a mark that a reset has drawn", { ...arrived(), form: "emptied", lines: [tip(), near(FOREIGN)] }, "sent"],
  ["the same refusal again", { ...arrived(), lines: [tip({ isOld: true })] }, "error"],
  ["an old refusal over a form that then went", { ...arrived(), form: "emptied", lines: [tip({ isOld: true }), near(FOREIGN)] }, "sent"],
  ["a redirect to the input", { ...REDIRECTED, isAtOtherPath: true, lines: [{ text: "Error in print", showsInput: true }] }, "sent"],
  ["the input above the filled form", { ...arrived(), lines: [near(FOREIGN, { showsInput: true })] }, "unknown"],
  ["an address that says no", { ...REDIRECTED, form: "emptied", address: "no", lines: [near(FOREIGN)] }, "error"],
  ["thanks for a request that we cannot read", { request: { method: "POST" }, form: "gone", lines: [near("Thanks")] }, "unknown"],
  ["thanks with no request", { form: "emptied", lines: [near("Thanks")] }, "unknown"],
  ["words with no request", { lines: [near(FOREIGN)] }, "error"],
  ["silence with no request", {}, "unknown"],
  ["a question with no request", { asksFirst: true, lines: [notice("Sure?")] }, "waiting"],
  ["the person's press that led to nothing", { pressedBy: "person" }, "waiting"],
  ["the person's press that an alert stops", { pressedBy: "person", wasAlerted: true, objection: FOREIGN }, "error"],
  ["a complaint about consent", { ...arrived(422), lines: [tip({ field: "consent" })] }, "waiting"],
  ["a captcha after sending", { ...arrived(400), form: "asks the person" }, "waiting"],
  ["a page that asks to confirm", { ...arrived(), form: "to confirm", lines: [{ text: FOREIGN }] }, "waiting"],
  ["the input above a button to confirm it", { ...REDIRECTED, form: "gone", asksFirst: true, lines: [near(FOREIGN, { showsInput: true })] }, "unknown"],
  ["a check for robots in the form's place", { ...arrived(), form: "gone", lines: [near("Verify you are human")] }, "unknown"],
  ["a preview", { ...arrived(), button: "other", lines: [near(FOREIGN, { showsInput: true })] }, "waiting"],
  ["a draft that is saved", { ...arrived(), button: "other", form: "gone", lines: [near("Saved")] }, "unknown"],
  ["an autosave", { ...arrived(200, { reply: "yes" }), button: "none" }, "waiting"],
  ["good news after a button that we do not know", { ...arrived(200, { reply: "yes" }), button: "unsure" }, "unknown"],
  ["a next step", { form: "next step" }, "continue"],
  ["a step that was filled before", { ...arrived(), form: "filled step" }, "waiting"],
  ["thanks above other fields", { ...arrived(), form: "next step", lines: [near("Thank you.")] }, "unknown"],
  ["a new record with a form that edits it", { ...CREATED, buttonSays: "final" }, "sent"],
  ["a step that sums up the input", { ...CREATED, buttonSays: "next" }, "continue"],
  ["either of the two", CREATED, "unknown"],
  ["a filter that only changes the address", { looksLikeRead: true, isAtOtherAddress: true }, "sent"],
  ["a read with hits", { ...READ, hits: { items: [] } }, "success"],
  ["a read without hits", READ, "sent"],
  ["a read that failed", { ...READ, request: { method: "GET", status: 500 } }, "error"],
  ["a search that wrote and failed", { looksLikeRead: true, ...arrived(500) }, "unknown"],
  ["a search that posts to a search and fails", { looksLikeRead: true, ...arrived(500, { isNamedARead: true }) }, "error"],
];

for (const [name, it, outcome] of CASES) {
  test(`${name} is ${outcome}`, () => assert.equal(decide(recording(it)), outcome));
}

test("a notice is the answer, without the hints and the page around it", () => {
  const lines = [
    near("0 of 200", { field: "text" }),
    { text: "News" },
    near("Cart"),
    notice("Done"),
  ];
  assert.deepEqual(siteWords(recording({ lines })), [notice("Done")]);
});

test("only complaints are held against a field", () => {
  const lines = [
    near("Optional", { field: "name" }),
    near("We need this", { field: "email" }),
    tip(),
  ];
  assert.deepEqual([...complaintsIn(recording({ lines }))], [["email", FOREIGN]]);
});

function anyRecording({ pick, below }: Random): Recording {
  const maybe = () => pick([true, false, false]);
  const line = (): Remark => ({
    text: pick(["Thank you.", "Sorry.", FOREIGN]),
    mark: pick([undefined, "error", "warning", "success", "red"] as const),
    field: pick([undefined, "email", "consent"]),
    isNotice: maybe(),
    isNear: maybe(),
    isOld: maybe(),
    showsInput: maybe(),
  });
  const status = pick([undefined, 0, 200, 200, 302, 400, 422, 500, 503]);
  const reply = pick([undefined, "yes", "no", "doubt"] as const);
  const request = pick([undefined, { method: "POST", status, reply, isRedirected: maybe() }]);
  return recording({
    request,
    mayHaveLeft: !!request || maybe(),
    pressedBy: pick(["agent", "person"] as const),
    button: pick(["sends", "sends", "unsure", "other", "none"] as const),
    form: pick(["filled", "emptied", "gone", "hidden", "next step", "to confirm"] as const),
    lines: Array.from({ length: below(4) }, line),
    address: pick([undefined, "yes", "no"] as const),
    isNewDocument: maybe(),
    isBusy: maybe(),
  });
}

test("sent needs a request that ended well, and more than that", () =>
  forAll((random) => {
    const it = anyRecording(random);
    if (decide(it) != "sent") return;
    const { status = 0, reply } = it.request!;
    assert.ok(status >= 200 && status < 400 && reply != "no" && it.button != "other");
    assert.ok(it.lines.length || reply == "yes" || it.address == "yes");
  }, 5000));

test("a failing server never invites a second send", () =>
  forAll((random) => {
    const it = { ...anyRecording(random), button: "sends", ...arrived(random.pick([0, 500, 504])) };
    assert.equal(decide(recording({ ...(it as Recording), mayHaveLeft: true })), "unknown");
  }));

test("away from a field, colour can only leave doubt", () =>
  forAll((random) => {
    const it = anyRecording(random);
    const lines = it.lines.map((line) =>
      line.mark == "red" && !line.field ? { ...line, mark: undefined } : line,
    );
    assert.ok([decide({ ...it, lines }), "unknown"].includes(decide(it)));
  }, 5000));
