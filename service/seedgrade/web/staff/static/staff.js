// Progressive enhancements for the staff pages. Every page also works without JavaScript.

const timezoneField = document.getElementById("timezone");
if (timezoneField && !timezoneField.value) {
  timezoneField.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
}

// Browsers ignore `autofocus` in a cross-origin iframe, such as an LMS's.
document.getElementById("error")?.focus();

// A reload must not repeat the POST, which would replace sign-in links that were just issued.
const reloadUrl = document.querySelector("[data-reload-url]")?.dataset.reloadUrl;
if (reloadUrl) history.replaceState(null, "", reloadUrl);

// Prevent double submission: a second "Add students" would discard the only page with their links.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.ariaBusy) return event.preventDefault();
  if (event.submitter?.hasAttribute("data-download")) return;
  form.ariaBusy = "true";
  if (form.hasAttribute("data-preserve-files")) {
    event.preventDefault();
    submitPreservingFiles(form, event.submitter);
  }
});

function clearBusyState() {
  for (const form of document.forms) form.ariaBusy = null;
}
addEventListener("pageshow", clearBusyState);
globalThis.navigation?.addEventListener("navigateerror", clearBusyState);

async function showResponse(response) {
  const newPage = new DOMParser().parseFromString(await response.text(), "text/html");
  document.querySelector("main").replaceChildren(...newPage.querySelector("main").childNodes);
}

// The server cannot prefill a file input, so the existing input is moved into the response's page.
async function submitPreservingFiles(form, submitter) {
  const fileInput = form.elements.file;
  try {
    const body = new FormData(form, submitter);
    const headers = { Accept: "text/html" };
    let response = await fetch(form.action, { method: "POST", body, headers });
    await showResponse(response);
    // A background job's progress page names the address of its next state.
    while (response.headers.has("Refresh")) {
      response = await fetch(response.headers.get("Refresh").split("url=")[1], { headers });
      await showResponse(response);
    }
    document.getElementById("file")?.replaceWith(fileInput);
    document.querySelector("main [autofocus]")?.focus();
  } catch {
    // Either a network error, or the file was modified after it was selected.
    fileInput.value = "";
    fileInput.setCustomValidity("The upload failed. Check the connection, and choose the file again.");
    fileInput.reportValidity();
    clearBusyState();
  }
}

// Remove stale results when the file or its column mapping changes, so they cannot be recorded.
document.addEventListener("change", ({ target }) => {
  if (!target.form?.hasAttribute("data-preserve-files")) return;
  target.setCustomValidity("");
  const staleSelector = target.type === "file" ? "[data-result], [data-file-specific]" : "[data-result]";
  for (const element of document.querySelectorAll(staleSelector)) element.remove();
});
