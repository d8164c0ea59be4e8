// Finds by trying which button shows a hidden form. The network must be cut first.

const FIELDS = "textarea, input:not([type=hidden], [type=checkbox], [type=radio])";
const BUTTONS = "button, [role=button], a[href^='#'], a[href^='javascript:']";
const MOST_BUTTONS = 40;

/** @param {Element} element */
const isShown = (element) =>
  element.checkVisibility({ visibilityProperty: true, opacityProperty: true });

/** @param {Element} field */
const isClosed = (field) =>
  ![...(field.closest("form")?.querySelectorAll(FIELDS) ?? [field])].some(isShown);

/** Frameworks draw in microtasks. No timer runs meanwhile, so no pop-up is taken for an effect. */
async function drawn() {
  for (let turn = 0; turn < 20; turn++) await Promise.resolve();
  for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
}

/** Marks each such button and its fields with one number. False if there is nothing to read. */
export async function markOpeners() {
  const forms = [...document.forms];
  const buttons = [...document.querySelectorAll(BUTTONS)].filter(
    (each) => isShown(each) && !each.closest("form"),
  );
  await drawn();
  let closed = [...document.querySelectorAll(FIELDS)].filter(isClosed);
  let hasFound = false;
  window.navigation.addEventListener("navigate", (event) => event.preventDefault());
  for (const [number, button] of buttons.slice(0, MOST_BUTTONS).entries()) {
    if (!closed.length) break;
    /** @type {HTMLElement} */ (button).click();
    await drawn();
    for (const field of closed.filter(isShown)) {
      field.setAttribute("data-webmcp-shown-by", `${number}`);
      button.setAttribute("data-webmcp-shows", `${number}`);
      hasFound = true;
    }
    closed = closed.filter(isClosed);
  }
  // A button may also have replaced the page's content.
  return hasFound && forms.every((form) => form.isConnected);
}
