// Listening to the page and standing in for its functions, for a while, without ever breaking it.

// These are taken now, so that our own waits and requests are never mistaken for the page's.
export const startTimer = window.setTimeout.bind(window);
export const ownFetch = window.fetch.bind(window);

export const now = (): number => performance.now();

/** The time of day, also on a page that has replaced `Date.now`. */
export const clock = (): number => performance.timeOrigin + now();

export const sleep = (ms: number): Promise<void> => new Promise((done) => startTimer(done, ms));

/** Lets the page's queued work run. Unlike a timer, this is not slowed in a background tab. */
export const nextTask = (): Promise<unknown> =>
  new Promise((done) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = done;
    port2.postMessage(0);
  });

const SLICE_MS = 8;
let pauseAt = 0;

/** Long work awaits this often, so that it never holds the page up. */
export async function pauseIfDue(): Promise<void> {
  if (now() < pauseAt) return;
  await nextTask();
  pauseAt = now() + SLICE_MS;
}

export const POLL_MS = 8;

/** Gives what the condition gave, which is falsy if the time ran out. */
export async function until<T>(condition: () => T, mostMs: number, everyMs = POLL_MS): Promise<T> {
  const deadline = now() + mostMs;
  for (;;) {
    const value = condition();
    if (value || now() >= deadline) return value;
    await sleep(everyMs);
  }
}

/** A fault of ours must reach neither the page's code nor its error reports. */
export function safely<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    console.debug("webmcp-proxy", error);
  }
}

export function cancel(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each caller types its own
type AnyFunction = (...args: any[]) => unknown;

/** All that is set up through a scope is undone when it ends. */
export class Scope {
  private undo: (() => void)[] = [];
  hasEnded = false;

  end(): void {
    this.hasEnded = true;
    for (const action of this.undo.splice(0).reverse()) action();
  }

  atEnd(action: () => void): void {
    this.undo.push(action);
  }

  /** Listens ahead of the page's own handlers by default. A missing API gives no target, and is skipped. */
  listen<E = Event>(
    target: EventTarget | undefined,
    type: string,
    on: (event: E) => unknown,
    isFirst = true,
  ): void {
    if (!target) return;
    const listener = (event: Event) => void safely(() => on(event as E));
    EventTarget.prototype.addEventListener.call(target, type, listener, isFirst);
    this.atEnd(() =>
      EventTarget.prototype.removeEventListener.call(target, type, listener, isFirst),
    );
  }

  observe(onChange: (records: MutationRecord[]) => void): void {
    const observer = new MutationObserver((records) => safely(() => onChange(records)));
    const everything = { subtree: true, childList: true, characterData: true, attributes: true };
    observer.observe(document, everything);
    this.atEnd(() => observer.disconnect());
  }

  /** Stands in for a method. The page may keep hold of the stand-in, so that also turns inert. */
  replace<Owner, Name extends keyof Owner>(
    owner: Owner,
    name: Name,
    standIn: (
      original: () => ReturnType<Extract<Owner[Name], AnyFunction>>,
      args: Parameters<Extract<Owner[Name], AnyFunction>>,
      self: Owner,
    ) => unknown,
  ): void {
    const original = owner[name] as AnyFunction;
    const isActive = () => !this.hasEnded;
    function wrapper(this: Owner, ...args: never) {
      const call = () => Reflect.apply(original, this, args) as never;
      return isActive() ? standIn(call, args, this) : call();
    }
    // A page may have frozen it, and then we do without.
    if (!Reflect.set(owner as object, name, wrapper)) return;
    this.atEnd(() => owner[name] == wrapper && Reflect.set(owner as object, name, original));
  }
}

const queued: (() => void)[] = [];
let wake: () => void;
void (async () => {
  for (;;) {
    await new Promise<void>((woken) => (wake = woken));
    while (queued.length) safely(queued.shift()!);
  }
})();

/**
 * Chromium ties each navigation to the call that set it off, even a tracker's in a hidden frame,
 * and answers that call with the new document's JSON-LD or an error. The loop above began before
 * any call, so what it runs has no such tie.
 */
export function outsideAnyCall(action: () => void): void {
  queued.push(action);
  wake();
}
