// What the pages in React have in common.

import { useState } from "react";
import { createRoot } from "react-dom/client";
import { findTowns, send } from "./shared.js";

export const show = (page) => createRoot(document.querySelector("#app")).render(page);

/** The answers so far, a setter for each, and the form's submit handler. */
export function useAnswers(first, convert = () => ({})) {
  const [answers, setAnswers] = useState(first);
  const set = (name) => (value) => setAnswers((old) => ({ ...old, [name]: value }));
  const submit = (event) => {
    event.preventDefault();
    send({ ...answers, ...convert(answers) });
  };
  return [answers, set, submit];
}

export function useTowns() {
  const [towns, setTowns] = useState([]);
  return [towns, async (words) => setTowns(await findTowns(words))];
}

export const toggled = (list, value, isOn) => [
  ...list.filter((each) => each != value),
  ...(isOn ? [value] : []),
];
