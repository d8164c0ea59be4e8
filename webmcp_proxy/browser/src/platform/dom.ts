// Reading the DOM as a person sees it, with each open shadow root in the place of its host's content.
// A field named "contains" or "id" hides that member of its form, so all goes through prototypes.

import { cachedForNow } from "./collections";

export { groupBy, unique } from "./collections";

const element = Element.prototype;

function getterOf<T>(prototype: object, name: string): (node: Node) => T {
  const getter = Object.getOwnPropertyDescriptor(prototype, name)!.get!;
  return (node) => getter.call(node);
}

const parentNodeOf = getterOf<Node | null>(Node.prototype, "parentNode");
const slotOf = getterOf<HTMLElement | null>(element, "assignedSlot");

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

/** The document or shadow root in which its ids count. */
export const treeOf = (node: Node): Node => Node.prototype.getRootNode.call(node);

const hostOfTree = (tree: Node) =>
  nodeTypeOf(tree) == Node.DOCUMENT_FRAGMENT_NODE
    ? ((tree as ShadowRoot).host as HTMLElement | undefined)
    : undefined;

/** The custom elements in whose shadow roots it lies, from the inside out. */
export function hostsOf(node: Node): HTMLElement[] {
  const host = hostOfTree(treeOf(node));
  return host ? [host, ...hostsOf(host)] : [];
}

export function parentOf(node: Node): HTMLElement | null {
  const parent = parentNodeOf(node);
  if (!parent) return null;
  if (!isElement(parent)) return hostOfTree(parent) ?? null;
  return (shadowOf(parent) && isElement(node) && slotOf(node)) || (parent as HTMLElement);
}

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

export function closest(subject: Element, css: string): HTMLElement | null {
  let each = subject as HTMLElement | null;
  while (each && !matches(each, css)) each = parentOf(each);
  return each;
}

export function contains(outer: Node, inner: Node | null): boolean {
  if (Node.prototype.contains.call(outer, inner)) return true;
  if (!inner || treeOf(inner) == treeOf(outer)) return false;
  const parent = parentOf(inner);
  return !!parent && contains(outer, parent);
}

export const boxOf = (subject: Element): DOMRect => element.getBoundingClientRect.call(subject);

/** Only in the root's own tree. */
function select(css: string, root: Node): NodeListOf<Element> {
  const isDocument = nodeTypeOf(root) == Node.DOCUMENT_NODE;
  const { prototype } = isElement(root) ? Element : isDocument ? Document : DocumentFragment;
  return (prototype as ParentNode).querySelectorAll.call(root, css);
}

/** The elements with an open shadow root, in the root's own tree. */
const hostsInside = cachedForNow((root: Node) => {
  const hosts: Element[] = [];
  const walker = Document.prototype.createTreeWalker.call(document, root, NodeFilter.SHOW_ELEMENT);
  while (walker.nextNode())
    if (shadowOf(walker.currentNode)) hosts.push(walker.currentNode as Element);
  return hosts;
});

/** In the page's order. One selector never spans two trees. */
export function all<T extends Element = HTMLElement>(css: string, root: Node = document): T[] {
  const own = select(css, root) as NodeListOf<T>;
  const found = inShadowOf<T>(root, css);
  let at = 0;
  for (const host of hostsInside(root)) {
    const inside = inShadowOf<T>(host, css);
    if (inside.length == 0) continue;
    while (at < own.length && !comesBefore(host, own[at]!)) found.push(own[at++]!);
    found.push(...inside);
  }
  while (at < own.length) found.push(own[at++]!);
  return found;
}

export function inShadowOf<T extends Element = HTMLElement>(host: Node, css: string): T[] {
  const shadow = isElement(host) && shadowOf(host);
  return shadow ? all<T>(css, shadow) : [];
}

export const comesBefore = (one: Node, other: Node): boolean =>
  (Node.prototype.compareDocumentPosition.call(one, other) & Node.DOCUMENT_POSITION_FOLLOWING) != 0;

/** Counts the elements inside, but not the options of lists, which are never read as text. */
export const countInside = (root: Element): number => select(":not(option)", root).length;

/** The elements that an attribute such as `aria-controls` lists. */
export function referencedBy(owner: Element, name: string): HTMLElement[] {
  const ids = attribute(owner, name).match(/\S+/g) ?? [];
  return ids.flatMap(
    (id) =>
      (hostOfTree(treeOf(owner))
        ? (treeOf(owner) as ShadowRoot).getElementById(id)
        : Document.prototype.getElementById.call(documentOf(owner), id)) ?? [],
  );
}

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

/** The element that has the focus, be it in a shadow root. */
export function focused(tree: DocumentOrShadowRoot = document): HTMLElement | null {
  const active = tree.activeElement as HTMLElement | null;
  const shadow = active && shadowOf(active);
  return (shadow && focused(shadow)) ?? active;
}
