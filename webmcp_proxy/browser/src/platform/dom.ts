// Reading the DOM through its prototypes. A field named "contains" or "id" hides that member of
// its form, so code that may meet a form never reads one directly.

const element = Element.prototype;

function getterOf<T>(prototype: object, name: string): (node: Node) => T {
  const getter = Object.getOwnPropertyDescriptor(prototype, name)!.get!;
  return (node) => getter.call(node);
}

export const parentOf = getterOf<HTMLElement | null>(Node.prototype, "parentElement");
export const firstChildOf = getterOf<Node | null>(Node.prototype, "firstChild");
export const nextNodeOf = getterOf<Node | null>(Node.prototype, "nextSibling");
export const nodeTypeOf = getterOf<number>(Node.prototype, "nodeType");
export const isConnected = getterOf<boolean>(Node.prototype, "isConnected");
export const documentOf = getterOf<Document>(Node.prototype, "ownerDocument");
export const tagOf = getterOf<string>(element, "localName");
export const shadowOf = getterOf<ShadowRoot | null>(element, "shadowRoot");
export const previousOf = getterOf<HTMLElement | null>(element, "previousElementSibling");
export const nextOf = getterOf<HTMLElement | null>(element, "nextElementSibling");

export const elementsOf = getterOf<Iterable<Element>>(HTMLFormElement.prototype, "elements");

export const isElement = (node: Node): node is Element => nodeTypeOf(node) == Node.ELEMENT_NODE;

export const attribute = (owner: Element, name: string): string =>
  element.getAttribute.call(owner, name) ?? "";

export const attributeNames = (owner: Element): string[] => element.getAttributeNames.call(owner);

/** Without a value, the attribute is removed. */
export function setAttribute(owner: Element, name: string, value?: string): void {
  if (value === undefined) element.removeAttribute.call(owner, name);
  else if (element.getAttribute.call(owner, name) !== value) {
    element.setAttribute.call(owner, name, value);
  }
}

export const matches = (subject: Element, css: string): boolean =>
  element.matches.call(subject, css);

export const closest = (subject: Element, css: string): HTMLElement | null =>
  element.closest.call(subject, css) as HTMLElement | null;

export const contains = (outer: Node, inner: Node | null): boolean =>
  Node.prototype.contains.call(outer, inner);

export const boxOf = (subject: Element): DOMRect => element.getBoundingClientRect.call(subject);

export function all<T extends Element = HTMLElement>(css: string, root: Node = document): T[] {
  const prototype = nodeTypeOf(root) == Node.DOCUMENT_NODE ? Document.prototype : element;
  return [...prototype.querySelectorAll.call(root, css)] as T[];
}

/** Without the options of lists, which are never read as text. */
export const countInside = (root: Element): number =>
  element.querySelectorAll.call(root, ":not(option)").length;

/** The elements that an attribute such as `aria-controls` lists. */
export const referencedBy = (owner: Element, name: string): HTMLElement[] =>
  attribute(owner, name)
    .split(/\s+/)
    .flatMap((id) => Document.prototype.getElementById.call(documentOf(owner), id) ?? []);

/** The element itself, then its ancestors below the body. */
export function ancestry(start: Element | null, most = Infinity): HTMLElement[] {
  const found: HTMLElement[] = [];
  for (let each = start; each && tagOf(each) != "body" && found.length < most;) {
    found.push(each as HTMLElement);
    each = parentOf(each);
  }
  return found;
}

/** Its id and classes, in lower case and with a dash between words: `MuiAlert_x` is `mui-alert-x`. */
export const namesOf = (subject: Element): string =>
  `${attribute(subject, "id")} ${attribute(subject, "class")}`
    .replace(/(?<=[a-z])(?=[A-Z])|_/g, "-")
    .toLowerCase();

export const unique = <T>(items: T[]): T[] => [...new Set(items)];

export function groupBy<T, Key>(items: T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
