// What a rule has taken: a <form>, a container without one, or a lone control.

import {
  all,
  attribute,
  closest,
  contains,
  elementsOf,
  matches,
  tagOf,
  unique,
} from "../platform/dom";

export type Control = HTMLInputElement & Partial<Pick<HTMLSelectElement, "options">>;

export const CONTROLS =
  "select,textarea,input:not([type=submit],[type=reset],[type=button],[type=image])";

export const isChoice = (control: Control): boolean => /^(radio|checkbox)$/.test(control.type);

/** What `target`, `action` or `method` is when this button sends the form. */
export const settingOf = (form: Element | null, name: string, button?: Element | null): string =>
  (button && attribute(button, "form" + name)) || (form ? attribute(form, name) : "");

export class Form {
  /** The <form> that sends it, if there is one. */
  readonly element: HTMLFormElement | null;

  constructor(
    readonly root: HTMLElement,
    readonly rule: Rule,
  ) {
    this.element = closest(root, "form") as HTMLFormElement | null;
  }

  /** Its own elements that match, in the page's order. A form's may lie outside it. */
  all<T extends HTMLElement = Control>(css: string): T[] {
    const { root } = this;
    if (tagOf(root) != "form")
      return [...(matches(root, css) ? [root as T] : []), ...all<T>(css, root)];
    const listed = [...elementsOf(root)].filter((each) => matches(each, css)) as T[];
    return unique([...listed, ...all<T>(css, root)]).filter((each) => {
      const owner = (each as HTMLElement as Partial<Control>).form;
      return each != root && (owner === undefined ? contains(root, each) : owner == root);
    });
  }

  setting(name: string, button?: Element | null): string {
    return settingOf(this.element, name, button);
  }

  /** What stays the same from one step of a form to the next. */
  get identity(): string {
    const kind = attribute(this.root, "class").split(" ")[0] + this.setting("action");
    return (attribute(this.root, "id") || kind.replace(/[?#].*/, "")).replace(/\d/g, "");
  }
}
