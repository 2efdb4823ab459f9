// Copy buttons, dialogs and menus. Listeners are on the document, so parts of a page may be replaced.
"use strict";

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.matches("[data-copy]")) copy(button);
  if (button?.matches("[data-opens-dialog]")) button.nextElementSibling.showModal();
  if (button?.matches("[data-closes-dialog]")) button.closest("dialog").close();
  closeMenusOutside(event.target);
});

document.addEventListener("focusin", (event) => closeMenusOutside(event.target));

document.addEventListener("keydown", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (event.key === "Escape" && menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

// A second click would spend a one-time link or code twice, and show the failure of the second.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || event.defaultPrevented) return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 3000);
});

// A time is typed in the browser's own zone. The server is told that zone's offset on that date.
document.addEventListener("formdata", (event) => {
  const typed = event.target.querySelector("input[type=datetime-local]")?.value;
  if (typed) event.formData.set("offset", -new Date(typed).getTimezoneOffset());
});

function closeMenusOutside(element) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(element)) menu.open = false;
  }
}

async function copy(button) {
  const text = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // Without HTTPS there is no clipboard, so the person copies the selection.
    getSelection().selectAllChildren(text);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}
