// Which form each rule takes, decided again whenever the page or its address changes.

import { all, isOn, observe } from "./common.js";
import { stampForm, unstampForm } from "./dynamic.js";
import { formTool } from "./form_tools.js";

export const followForms = () => {
  const tools = settings.rules.map((rule) => rule.mode != "attributes" && formTool(rule));
  /** @param {Element} form */
  const nameOf = (form) => form.getAttribute("toolname");

  const assign = () => {
    const taken = new Set();
    settings.rules.forEach((rule, index) => {
      const tool = tools[index];
      const isActive = isOn(rule.paths) && !isOn(settings.excluded);
      /** @type {HTMLFormElement[]} */
      const matches = isActive
        ? all(rule.selector).filter((each) => each.localName == "form" && !taken.has(each))
        : [];
      const bearers = all("form").filter((form) => nameOf(form) == rule.name);
      const first = bearers[0] ? undefined : matches.find((form) => nameOf(form) == null);
      taken.add(first);
      if (tool) return tool(first);
      for (const form of bearers) {
        // The page has moved on, or reused the element, and our stamp has stayed behind.
        const hasLeft = !matches.includes(form) && !(isActive && /\[\s*tool/i.test(rule.selector));
        if (hasLeft && form.getAttribute("tooldescription") == rule.description) unstampForm(form);
      }
      for (const form of matches) {
        const name = nameOf(form);
        if (
          form == first ||
          name == rule.name ||
          (name != null && !settings.ruleNames.includes(name))
        ) {
          taken.add(form);
          stampForm(form, rule);
        }
      }
    });
  };

  let timer = 0;
  const soon = () => (timer ||= setTimeout(() => ((timer = 0), assign()), 30));
  observe(soon);
  navigation.addEventListener("currententrychange", soon);
  // Styles show and hide fields with no change to the markup.
  for (const type of ["transitionend", "animationend"]) addEventListener(type, soon);
  assign();
};
