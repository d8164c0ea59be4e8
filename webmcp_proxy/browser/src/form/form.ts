// What a rule has taken: a <form>, a container without one, or a lone control.

import {
  all,
  attribute,
  closest,
  comesBefore,
  contains,
  elementsOf,
  hostsOf,
  inShadowOf,
  matches,
  tagOf,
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

  /** Its own elements that match, in the page's order. Some may lie outside a <form>. */
  all<T extends HTMLElement = Control>(css: string): T[] {
    const { root } = this;
    const inside = all<T>(css, root);
    if (tagOf(root) != "form") return matches(root, css) ? [root as T, ...inside] : inside;
    const outside = [...elementsOf(root)]
      .filter((each) => !contains(root, each))
      .flatMap((each) => [...(matches(each, css) ? [each as T] : []), ...inShadowOf<T>(each, css)]);
    const isBefore = (each: T) => comesBefore(hostsOf(each).at(-1) ?? each, root);
    const isOwn = (each: T) =>
      !matches(each, ":is(input,select,textarea,button)[form]") ||
      (each as HTMLElement as Control).form == root;
    return [
      ...outside.filter(isBefore),
      ...inside.filter(isOwn),
      ...outside.filter((each) => !isBefore(each)),
    ];
  }

  setting(name: string, button?: Element | null): string {
    return settingOf(this.element, name, button);
  }

  /** A text that stays the same from one step of the form to the next. */
  get identity(): string {
    const kind = attribute(this.root, "class").split(" ")[0] + this.setting("action");
    return (attribute(this.root, "id") || kind.replace(/[?#].*/, "")).replace(/\d/g, "");
  }
}
