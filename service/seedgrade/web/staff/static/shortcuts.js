// Single-key shortcuts for the marking pages. They work wherever the focus is, except in a text field.

function isTextField(element) {
  return element.matches("textarea, select, input:not([type=checkbox])");
}

// `findAction` returns the function to run for a keydown event, or undefined. Any other key
// activates the element of `form` whose `data-shortcut` it matches.
export function installShortcuts(form, findAction = () => undefined) {
  document.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const action = findAction(event) ?? findElementAction(form, event);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat) action();
  });
  form.classList.add("has-shortcuts");
}

export function isPlainKey(event) {
  return !(isTextField(event.target) || event.ctrlKey || event.metaKey || event.altKey);
}

function findElementAction(form, event) {
  const element = form.querySelector(`[data-shortcut="${CSS.escape(event.key)}"]`);
  return element && isPlainKey(event) ? () => element.click() : undefined;
}
