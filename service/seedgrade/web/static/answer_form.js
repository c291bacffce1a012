// Submits the answer form with fetch. The server still renders everything: the response is the same
// page, and its `data-refresh` elements replace those in the document.
//
// A `panel` is the element that contains one part's fields. A part id of "" means all parts.

import { loadDraft, saveDraft } from "./drafts.js";

const REQUEST_TIMEOUT_MS = 60_000;
const form = document.getElementById("answer-form");
const isGraded = "graded" in form.dataset;
const keepsDrafts = !("preview" in form.dataset);
const panels = [...form.querySelectorAll("[data-part]")];
const getElement = (id) => document.getElementById(id);
const isDeepEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);
let pendingPaste = Promise.resolve();
let hasUnsavedDraft = false;

// Field values, in the order that the server uses

const getFields = (panel) => [...panel.querySelectorAll("input:not([type=hidden]), textarea")];
const getSubmittedValues = (panel) => JSON.parse(getElement(`submitted-${panel.dataset.part}`).value);

function getValues(panel) {
  const fields = getFields(panel);
  if (fields[0].type === "radio") return [fields.find((field) => field.checked)?.value ?? ""];
  return fields.map((field) => field.value.trim());
}

function setValues(panel, values) {
  getFields(panel).forEach((field, index) => {
    if (field.type === "radio") field.checked = field.value === values[0];
    else if (field.value.trim() !== values[index]) field.value = values[index] ?? "";
    if (field.value) field.closest("details")?.setAttribute("open", "");
  });
}

// Updates the part's "edited" indicators, and returns whether it differs from its submitted answer.
function updateEditedState(panel) {
  const submittedValues = getSubmittedValues(panel);
  const isEdited = !isDeepEqual(getValues(panel), submittedValues);
  panel.classList.toggle("edited", isEdited);
  panel.querySelector("[data-undo]")?.toggleAttribute("hidden", !submittedValues.some(Boolean));
  const progressLink = getElement("progress")?.querySelector(`[href="#part-${panel.dataset.part}"]`);
  progressLink?.classList.toggle("edited", isEdited);
  return isEdited;
}

function showMessage(partId, variant, ...content) {
  const message = Object.assign(document.createElement("p"), { className: variant });
  message.append(...content);
  getElement(`message-${partId}`).replaceChildren(message);
  getElement("live-region").textContent = message.textContent;
}

// Drafts. The stored format is { typed: the field values, over: the submitted values at the time }.

const getDraftKey = (panel) => `seedgrade ${form.dataset.draftScope} ${panel.dataset.part}`;

function updateDraft(panel) {
  const values = getValues(panel);
  const isEdited = updateEditedState(panel);
  // Practice answers are not stored on the server, so they need a draft even after a check.
  const needsDraft = (isEdited || !isGraded) && values.some(Boolean);
  const draft = needsDraft ? { typed: values, over: getSubmittedValues(panel) } : null;
  hasUnsavedDraft = keepsDrafts && !saveDraft(getDraftKey(panel), draft);
}

function applyValues(panel, values) {
  setValues(panel, values);
  updateDraft(panel);
}

function restoreDraft(panel) {
  const draft = keepsDrafts && loadDraft(getDraftKey(panel));
  // Edits already in the fields, from a form post or typed before this script ran, are newer.
  if (updateEditedState(panel) || !draft || isDeepEqual(draft.typed, getValues(panel))) {
    return updateDraft(panel);
  }
  if (!isGraded || isDeepEqual(draft.over, getSubmittedValues(panel))) return applyValues(panel, draft.typed);
  // A newer answer was submitted elsewhere. Ask first, or "Submit all changes" would overwrite it.
  const button = Object.assign(document.createElement("button"), { type: "button", className: "link" });
  button.append("Restore it");
  button.addEventListener("click", () => {
    applyValues(panel, draft.typed);
    getElement(`message-${panel.dataset.part}`).replaceChildren();
    getFields(panel)[0].focus();
  });
  showMessage(panel.dataset.part, "neutral", "This browser has an older draft of this answer. ", button);
}

// Submission

function postForm(url, body) {
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  return fetch(url, { method: "POST", headers: { Accept: "text/html" }, body, signal });
}

async function submitAnswers(partId, canRetry = true) {
  const body = new URLSearchParams(new FormData(form));
  body.set("part", partId);
  const valuesAtRequest = panels.map(getValues);
  const response = await postForm(location.pathname, body);
  const newPage = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!newPage.getElementById("answer-form")) {
    const problemNodes = newPage.getElementById("problem")?.childNodes;
    const detail = newPage.getElementById("detail")?.textContent ?? "The server didn't respond.";
    return showMessage(partId, "error", ...(problemNodes ?? [`${detail} What you typed is kept.`]));
  }
  applyResponse(newPage, partId, valuesAtRequest);
  // After a new sign-in, the first request is rejected, and its response has the new CSRF token.
  if (canRetry && isGraded && body.get("csrf") !== getElement("csrf").value) {
    await submitAnswers(partId, false);
  }
}

function applyResponse(newPage, partId, valuesAtRequest) {
  const focusedElement = document.activeElement;
  const scrollAnchor = focusedElement.closest("[data-part]");
  const anchorTop = scrollAnchor?.getBoundingClientRect().top;
  for (const newElement of newPage.querySelectorAll("[data-refresh]")) {
    const oldElement = getElement(newElement.id);
    if (!newElement.isEqualNode(oldElement)) oldElement?.replaceWith(newElement);
  }
  panels.forEach((panel, index) => {
    const newPanel = newPage.querySelector(`[data-part="${panel.dataset.part}"]`);
    if (newPanel) updatePanel(panel, newPanel, valuesAtRequest[index]);
  });
  if (!focusedElement.isConnected) {
    (getElement(focusedElement.id) ?? getElement(`result-${partId}`))?.focus({ preventScroll: true });
  }
  // Scroll anchoring: feedback inserted above the focused part must not move it.
  if (scrollAnchor) scrollBy(0, scrollAnchor.getBoundingClientRect().top - anchorTop);
  announceResult(partId);
  if (partId) getElement(`message-${partId}`).scrollIntoView({ block: "nearest" });
}

function updatePanel(panel, newPanel, valuesAtRequest) {
  // Preserve anything that was typed while the request was in flight.
  if (isDeepEqual(getValues(panel), valuesAtRequest)) setValues(panel, getValues(newPanel));
  const fields = getFields(panel);
  getFields(newPanel).forEach((newField, index) => {
    for (const property of ["readOnly", "disabled", "ariaInvalid"]) fields[index][property] = newField[property];
  });
  // A part that was not edited in this tab may have a draft from another tab, which must be kept.
  if (panel.classList.contains("edited")) updateDraft(panel);
  else updateEditedState(panel);
}

function announceResult(partId) {
  const selectors = partId ? [`#result-${partId}`, `#footer-${partId} .muted`] : ["#progress", "#total"];
  getElement("live-region").textContent = [...selectors, `#message-${partId}`]
    .map((selector) => document.querySelector(selector)?.textContent)
    .join(" ");
}

// The response can arrive between the two clicks of a double click, so ignore the second.
form.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  const partId = event.submitter?.value ?? "";
  form.ariaBusy = "true";
  getElement("live-region").textContent = "Sending";
  try {
    await pendingPaste;
    await submitAnswers(partId);
  } catch {
    const retryNote = isGraded ? ", and sending it again costs no extra attempt" : "";
    showMessage(partId, "error", `The server couldn't be reached. What you typed is kept${retryNote}.`);
  } finally {
    form.ariaBusy = null;
  }
});

// Typing and pasting

// Has the server parse `text`, which was pasted into `targetField`, and fills in the part's fields.
async function distributePastedText(panel, targetField, text) {
  const partId = panel.dataset.part;
  const previousValues = getValues(panel);
  const url = `/assignments/${encodeURIComponent(form.dataset.assignment)}/paste`;
  const response = await postForm(url, new URLSearchParams({ part: partId, text }));
  const { typed: parsedValues, problem: parseError } = await response.json();
  if (!parsedValues || !isDeepEqual(previousValues, getValues(panel))) return;
  // If the text has only some of the labels, the other labelled fields keep their values.
  const fields = getFields(panel);
  const mergedValues = parsedValues.map((value, index) => {
    const mayHoldPastedText = fields[index] === targetField || index === parsedValues.length - 1;
    return value || (mayHoldPastedText ? "" : previousValues[index]);
  });
  applyValues(panel, mergedValues);
  if (fields.length > 1 && parsedValues.at(-1)) fields.at(-1).focus();
  if (parseError) showMessage(partId, "warning", parseError);
  else showMessage(partId, "neutral", `Read from what you pasted. Review it, then ${isGraded ? "submit" : "check"} it.`);
}

for (const panel of panels) {
  const partId = panel.dataset.part;
  restoreDraft(panel);

  panel.addEventListener("input", () => {
    getElement(`message-${partId}`).replaceChildren();
    updateDraft(panel);
  });

  panel.querySelector("[data-undo]")?.addEventListener("click", () => {
    applyValues(panel, getSubmittedValues(panel));
    getFields(panel)[0].focus();
  });

  panel.addEventListener("paste", ({ target, clipboardData }) => {
    const text = clipboardData.getData("text");
    if (target.matches(".prose, [readonly]") || !/[\s:=]|,.*,/.test(text.trim())) return;
    // Let the browser paste first, so that the text is not lost if the request fails.
    pendingPaste = new Promise((resolve) => setTimeout(resolve))
      .then(() => distributePastedText(panel, target, target.matches("textarea") ? target.value : text))
      .catch(() => {});
  });

  // Enter moves to the part's first empty field, so that a partial answer does not cost an attempt.
  panel.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("input")) return;
    event.preventDefault();
    const emptyField = [...panel.querySelectorAll(".labelled-fields input")].find((field) => !field.value.trim());
    if (emptyField && isGraded) emptyField.focus();
    else getElement(`submit-${partId}`)?.click();
  });
}

addEventListener("beforeunload", (event) => {
  if (hasUnsavedDraft && isGraded && form.querySelector(".edited")) event.preventDefault();
});
