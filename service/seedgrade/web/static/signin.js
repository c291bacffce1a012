// A sign-in link has its token in the URL fragment, which browsers never send to the server.
// This script submits it through the sign-in form.

const form = document.getElementById("signin");

function submitTokenFromUrl() {
  const token = location.hash.slice(1);
  if (!token || token === "main" || location.pathname !== "/signin") return;
  history.replaceState(null, "", location.pathname + location.search);
  form.elements.token.value = token;
  form.elements.by_link.value = "yes";
  form.submit();
}

submitTokenFromUrl();
addEventListener("hashchange", submitTokenFromUrl);
