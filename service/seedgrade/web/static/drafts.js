// Stores unsubmitted answers in localStorage.

// Saves `draft`, or deletes the entry if it is null. Returns false if storage is full or denied,
// as it may be in an LMS's iframe. The page still works then.
export function saveDraft(key, draft) {
  try {
    if (draft) localStorage.setItem(key, JSON.stringify(draft));
    else localStorage.removeItem(key);
    return true;
  } catch {
    return false;
  }
}

export function loadDraft(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}
