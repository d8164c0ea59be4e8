// The browser's own globals, even where the page has its own `Map`, `URL` or `navigation`.
// The build puts these in place of the bare names, so other modules need not import them.

type Globals = typeof globalThis & { navigation?: Navigation };

let blankFrame: Globals | undefined;

/** Few pages need it, so it is made on demand. It stays, as its classes die with it. */
function untouchedWindow(): Globals {
  if (!blankFrame) {
    const frame = document.createElement("iframe");
    frame.style.display = "none";
    document.documentElement.append(frame);
    blankFrame = frame.contentWindow as unknown as Globals;
  }
  return blankFrame;
}

function builtInClass<Name extends keyof Globals>(name: Name): Globals[Name] {
  const found = (window as Globals)[name];
  const isBuiltIn = typeof found == "function" && String(found).includes("[native code]");
  return isBuiltIn ? found : untouchedWindow()[name];
}

/** Assigning to such a global replaces its getter, but another window's getter still works. */
function builtInObject<Name extends keyof Globals>(name: Name): Globals[Name] {
  const own = Object.getOwnPropertyDescriptor(window, name);
  const getter = own && (own.get ?? Object.getOwnPropertyDescriptor(untouchedWindow(), name)?.get);
  return getter?.call(window);
}

export const Element = builtInClass("Element");
export const Event = builtInClass("Event");
export const Map = builtInClass("Map");
export const Node = builtInClass("Node");
export const Set = builtInClass("Set");
export const URL = builtInClass("URL");
export const navigation = builtInObject("navigation");
export const performance = builtInObject("performance");
