// Showing the person which fields the agent has filled.

import { Scope } from "../platform/scope";
import type { Field } from "./model";
import { frameOf, isChecked } from "./widgets";

const outlines = new WeakMap<Element, Scope>();

/** The outline stays until the field is edited or its form is done. */
export function outline({ kind, controls, widget }: Field): void {
  const isToggle = /choice|boolean/.test(kind) && !controls[0].options;
  for (const control of isToggle ? controls.filter(isChecked) : controls) {
    const { style } = widget ? frameOf(widget) : control;
    outlines.get(control)?.end();
    const scope = new Scope();
    const before = style.outline;
    outlines.set(control, scope);
    style.outline = "2px solid #2563eb";
    scope.atEnd(() => (style.outline = before));
    for (const name of ["input", "reset", "submit"]) {
      scope.listen(window, name, (event) => {
        if (event.composedPath().includes(control) || event.target == control.form) scope.end();
      });
    }
  }
}
