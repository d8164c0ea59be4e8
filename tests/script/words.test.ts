import assert from "node:assert/strict";
import { test } from "node:test";
import { anyOf, plain } from "../../webmcp_proxy/browser/src/platform/words";
import words from "../../webmcp_proxy/words.json";

test("plain text has single spaces and no accents", () => {
  assert.equal(plain(" cardNo_2 (Numéro)"), "card no 2 numero");
});

test("no list matches a meaningless text", () => {
  for (const [name, list] of Object.entries(words)) assert.ok(!anyOf(list).test("zzz"), name);
});

const isSecret = (text: string) =>
  anyOf([...words.password, ...words.card, ...words.secret]).test(plain(text));

test("secrets are known by their words", () => {
  const secrets = `Kennwort; Mot de passe; user[passwd]; Kartennummer; cardNumber; CVV2; cc_exp; IBAN;
    Routing number; Social Security number; Driver's license; Card PIN; Verification code; 2FA code;
    Mother's maiden name; Номер карты; パスワード; API key`;
  for (const text of secrets.split(";")) assert.ok(isSecret(text), text);
});

test("harmless fields are no secrets", () => {
  const harmless = `cc_email; CC; Shipping; Passengers; Gift card number; PIN code; Postal code;
    Coupon code; Message on the card; Opinion; Compass; Company`;
  for (const text of harmless.split(";")) assert.ok(!isSecret(text), text);
});
