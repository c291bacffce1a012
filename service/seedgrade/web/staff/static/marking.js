// The marking form: points from the rubric, keyboard shortcuts, and drafts of unsaved marks.

import { installShortcuts, isPlainKey } from "./shortcuts.js";

const DRAFT_PREFIX = "seedgrade.mark.";
const SUBMITTED_DRAFT_KEY = "seedgrade.submittedMark";

const form = document.getElementById("mark");
const rubric = document.getElementById("rubric");
const checkboxes = [...rubric.querySelectorAll("input")];
const { points: pointsField, comment: commentField, seen, rubric_version: rubricVersion } = form.elements;
const maxPoints = Number(form.dataset.maxPoints);
const draftKey = DRAFT_PREFIX + form.dataset.draftKey;

const clampPoints = (points) => Math.min(maxPoints, Math.max(0, points));
const listTicked = () => checkboxes.filter((checkbox) => checkbox.checked);
const sumTickedPoints = () => clampPoints(listTicked().reduce((sum, { dataset }) => sum + Number(dataset.points), 0));

// The points that the marker typed on top of the ticked lines. Toggling a line keeps them.
let adjustment = 0;

function readAdjustment() {
  const difference = Number.parseFloat(pointsField.value.replace(",", ".")) - sumTickedPoints();
  adjustment = listTicked().length && Math.abs(difference) > 0.00501 ? difference : 0;
}

function updatePoints() {
  // Enter must now save, and not activate a link that was clicked earlier.
  if (!rubric.contains(document.activeElement)) rubric.focus({ preventScroll: true });
  pointsField.value = clampPoints(Math.round(100 * (sumTickedPoints() + adjustment)) / 100);
  saveDraft();
}

function tickLines(shouldTick) {
  for (const checkbox of checkboxes) checkbox.checked = shouldTick(checkbox);
  adjustment = 0;
  updatePoints();
}

// An iframe may be denied storage. The form then works without drafts.
function useStorage(action) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

// A draft is in localStorage, because signing in again may happen in another tab.
function saveDraft() {
  const draft = {
    seen: seen.value,
    rubricVersion: rubricVersion.value,
    ticks: listTicked().map((checkbox) => checkbox.value),
    points: pointsField.value,
    comment: commentField.value,
  };
  useStorage(() => localStorage.setItem(draftKey, JSON.stringify(draft)));
}

function restoreDraft() {
  if (new URLSearchParams(location.search).get("done") === "marked") {
    localStorage.removeItem(sessionStorage.getItem(SUBMITTED_DRAFT_KEY));
    sessionStorage.removeItem(SUBMITTED_DRAFT_KEY);
  }
  const draft = JSON.parse(localStorage.getItem(draftKey));
  if (!draft) return;
  const describeForm = () => String([commentField.value, Number(pointsField.value), ...listTicked().map(({ value }) => value)]);
  const savedState = describeForm();
  commentField.value = draft.comment;
  // After a change to the mark or the rubric, the draft's points no longer apply.
  if (draft.seen === seen.value && draft.rubricVersion === rubricVersion.value) {
    for (const checkbox of checkboxes) checkbox.checked = draft.ticks.includes(checkbox.value);
    pointsField.value = draft.points;
  }
  document.getElementById("draft-notice").hidden = describeForm() === savedState;
}

function selectPointsField() {
  pointsField.focus();
  pointsField.select();
}

const shortcuts = {
  a: () => tickLines(({ dataset }) => Number(dataset.points) >= 0),
  0: () => tickLines(() => false),
  p: selectPointsField,
  c: () => commentField.focus(),
};
for (const [index, checkbox] of checkboxes.slice(0, 9).entries()) {
  shortcuts[index + 1] = () => checkbox.click();
}

function findAction(event) {
  if (event.key === "Escape") return () => rubric.focus();
  if (event.key === "Enter") {
    const hasOwnAction = event.target.matches("a, button, summary, textarea");
    return event.ctrlKey || event.metaKey || !hasOwnAction ? () => form.requestSubmit() : undefined;
  }
  return isPlainKey(event) ? shortcuts[event.key] : undefined;
}

const hasError = document.getElementById("error") !== null;
if (!hasError) useStorage(restoreDraft);
readAdjustment();
// A rejected form may hold points from a rubric that has since changed.
if (hasError) adjustment = 0;
rubric.addEventListener("change", updatePoints);
pointsField.addEventListener("input", readAdjustment);
for (const field of [pointsField, commentField]) field.addEventListener("input", saveDraft);
form.addEventListener("submit", () => useStorage(() => sessionStorage.setItem(SUBMITTED_DRAFT_KEY, draftKey)));
installShortcuts(form, findAction);

// On a narrow screen, scrolling to the rubric would move the answer out of view.
if (!hasError) rubric.focus({ preventScroll: true });

const otherAnswers = document.querySelector("details.other-answers");
useStorage(() => {
  otherAnswers.open = sessionStorage.otherAnswersOpen === "true";
  otherAnswers.addEventListener("toggle", () => (sessionStorage.otherAnswersOpen = otherAnswers.open));
});
