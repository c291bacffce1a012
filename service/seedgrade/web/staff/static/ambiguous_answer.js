// Settles an ambiguous answer with one key press.

import { installShortcuts } from "./shortcuts.js";

installShortcuts(document.getElementById("settle"));
// In an LMS's iframe, keys reach the page only once it has the focus.
if (!document.getElementById("error")) document.getElementById("student-output").focus({ preventScroll: true });
