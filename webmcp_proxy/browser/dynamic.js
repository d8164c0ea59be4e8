// Stamping forms that JavaScript builds, by the rules of page/stamping.py.

import { all, controlsOf, isChoice, owned } from "./common.js";

/** @type {(element: Element, name: string, value: string) => unknown} */
const add = (element, name, value) =>
  element.hasAttribute(name) || element.setAttribute(name, value);

/** Each radio or checkbox group, with the fieldset that Chromium reads for it. @param {HTMLFormElement} form */
const groupsOf = (form) =>
  [
    ...Map.groupBy(owned(form, "input[name]:enabled").filter(isChoice), (each) =>
      each.name.trim(),
    ).values(),
  ]
    .filter((members) => members[1])
    .map((members) => {
      let holder = members[0];
      while (
        holder &&
        holder != form &&
        !(holder.type == "fieldset" && members.every((each) => holder.contains(each)))
      ) {
        holder = holder.parentElement;
      }
      return { members, fieldset: holder != form && holder };
    });

/** @type {(form: HTMLFormElement, rule: Rule) => void} */
export const stampForm = (form, rule) => {
  add(form, "toolname", rule.name);
  add(form, "tooldescription", rule.description);
  if (rule.autosubmit && form.getAttribute("toolname") == rule.name)
    add(form, "toolautosubmit", "");
  const described = rule.params.map((param) => ({ ...param, controls: controlsOf(form, param) }));
  const seen = new Set();
  for (const { controls, description, allowHidden } of described) {
    for (const control of controls) {
      if (!seen.has(control) && (control.type != "hidden" || allowHidden))
        add(control, "toolparamdescription", description);
      seen.add(control);
    }
  }
  const served = all("form").flatMap(groupsOf);
  for (const { members, fieldset } of groupsOf(form)) {
    const param = described.find(({ controls }) => controls.some((each) => members.includes(each)));
    if (param && fieldset && served.filter((group) => group.fieldset == fieldset).length == 1) {
      add(fieldset, "toolparamdescription", param.description);
    }
  }
};

/** @param {Element} form */
export const unstampForm = (form) => {
  for (const name of ["toolname", "tooldescription", "toolautosubmit"]) form.removeAttribute(name);
};
