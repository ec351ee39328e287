// Every page works without this: it adds copy buttons, results as you type, and `/` to search.

const announce = (text) => (document.getElementById("announcer").textContent = text);

function showCopyButtons() {
  for (const button of document.querySelectorAll("[data-copy]")) button.hidden = false;
}

document.addEventListener("click", async ({ target: button }) => {
  if (!button.matches("[data-copy]")) return;
  const code = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from pages that are served over plain HTTP.
    getSelection().selectAllChildren(code);
    button.textContent = "Selected";
  }
  announce(button.textContent);
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  document.querySelector("input[type=search]").focus();
});

function searchAsYouType(form) {
  let timer, request;
  async function refresh() {
    request?.abort();
    request = new AbortController();
    const url = new URL(form.action);
    url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    try {
      const response = await fetch(url, { signal: request.signal });
      if (!response.ok) return;
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const part of document.querySelectorAll("[data-swap]")) {
        // On the home page the heading stays, so that the box does not move under the typist's hands.
        if (!part.querySelector(".hero")) part.replaceWith(page.getElementById(part.id));
      }
      document.title = page.title;
      history.replaceState(null, "", url);
      announce(document.getElementById("count")?.textContent ?? "");
      showCopyButtons();
    } catch {
      // A newer keystroke cancelled it, or the network failed; the Search button still works.
    }
  }
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, 100);
  });
}

showCopyButtons();
document.querySelectorAll("form[data-live]").forEach(searchAsYouType);
