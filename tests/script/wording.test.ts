// Whether a text, a JSON answer or an address says yes or no.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Verdict } from "../../webmcp_proxy/browser/src/verdict/recording";
import * as wording from "../../webmcp_proxy/browser/src/verdict/wording";

function table(name: string, judge: (text: string) => unknown, rows: [string, Verdict?][]): void {
  for (const [text, verdict] of rows) {
    test(`${name} ${text} says ${verdict ?? "nothing"}`, () => assert.equal(judge(text), verdict));
  }
}

table("the text", wording.verdictOfWords, [
  ["Thanks! If you can't find our email, look in your spam folder.", "yes"],
  ["“Fern” has been added to your cart.", "yes"],
  ["Vielen Dank für Ihre Nachricht.", "yes"],
  ["Votre message a bien été envoyé.", "yes"],
  ["お問い合わせありがとうございます。", "yes"],
  ["Your message was not sent.", "no"],
  ["Thanks, but it couldn't be saved.", "no"],
  ["Die Nachricht konnte nicht erfolgreich gesendet werden.", "no"],
  ["Не удалось отправить.", "no"],
  ["Thank you for your interest. Bookings are closed.", "doubt"],
  ["Se ha producido un error.", "no"],
  ["Si è verificato un errore.", "no"],
  ["Si no llega, revise su correo. Gracias.", "yes"],
  ["Ihre Nachricht wurde nicht gesendet.", "no"],
  ["Merci de remplir tous les champs.", "no"],
  ["Merci de votre message.", "yes"],
  ["Rellene correctamente el formulario."],
  ["Mensaje enviado correctamente.", "yes"],
  ["Thanks, we can't wait to meet you!", "doubt"],
  ["Your error report has been sent.", "doubt"],
  ["Do not worry, it has been sent.", "doubt"],
  ["Ferns like shade."],
]);

for (const [reply, words] of [
  ['{"code": 7, "message": "Too late."}', "Too late."],
  ['{"error": {"message": "Too late."}}', "Too late."],
  ["<title>400</title><h1>No</h1>\n<p>Too late.</p>", "No Too late."],
  ["<p>Menu</p>".repeat(100)],
  ["0"],
  [""],
]) {
  test(`the words of ${reply!.slice(0, 50)}`, () =>
    assert.equal(wording.wordsOfReply(reply), words));
}

table("the reply", wording.verdictOfReply, [
  ['{"success": true, "errors": [], "error": null}', "yes"],
  ['{"success": true, "data": {"id": 7, "type": "spam"}}', "yes"],
  ['{"id": 7, "success": false}', "no"],
  ['{"id": 7, "status": "ok"}', "yes"],
  ['{"sent": false, "valid": false, "errorlist": {"email": "Taken"}}', "no"],
  ['{"sent": true, "valid": true, "errorlist": []}', "yes"],
  ['{"valid": true}'],
  ['{"status": "mail_sent"}', "yes"],
  ['{"success": true, "data": {"success": false}}', "no"],
  ['{"status": "validation_failed"}', "no"],
  ['{"type": "failure", "status": 400}', "no"],
  ['{"errors": {"email": ["Taken"]}}', "no"],
  ['{"status": 500}', "doubt"],
  ['{"type": "success", "status": 200}'],
  ['{"errors": {"fields": []}, "error": 0}'],
  ["<p>error</p>"],
  ["null"],
]);

table("the address", (path) => wording.verdictOfAddress("https://example.test" + path), [
  ["/?status=success", "yes"],
  ["/thank-you/", "yes"],
  ["/?error=spam", "no"],
  ["/?success=false", "no"],
  ["/?error=0"],
  ["/thanks/for/nothing?q=error"],
]);
