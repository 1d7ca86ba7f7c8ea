// Shortcuts, live parts of a page, copying, and the upload of a backup. All else works without script.
"use strict";

const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
const parsed = async (reply) => new DOMParser().parseFromString(await reply.text(), "text/html");

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!target) return;
  event.preventDefault();
  // A key that is pressed twice would act on the next page, unseen. The shield that stops a second tap stops it too.
  const isShielded = "answered" in document.body.dataset && getComputedStyle(document.body, "::after").visibility === "visible";
  if (isShielded && target.matches("button")) return;
  target.click();
  (target.closest("details")?.querySelector("textarea") ?? target).focus();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) {
    event.preventDefault();
  } else if (form.dataset.upload) {
    event.preventDefault();
    upload(form);
  }
});

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const text = target.previousElementSibling;
  getSelection().selectAllChildren(text);
  // The clipboard API needs HTTPS, which a box on a LAN often lacks.
  target.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  await pause(2);
  target.textContent = "Copy";
});

async function upload(form) {
  const [input, button, output] = ["[type=file]", "button", "output"].map((part) => form.querySelector(part));
  const [file] = input.files;
  if (file.size > Number(input.dataset.most)) {
    output.value = "That file is too large to upload. Use `commonplace backup restore` on the box.";
    return;
  }
  button.disabled = true;
  output.value = "Uploading and checking…";
  try {
    const headers = { "X-Token": form.elements.token.value };
    const reply = await fetch(form.dataset.upload, { method: "POST", headers, body: file });
    if (reply.status === 204) return form.submit();
    output.value = (await parsed(reply)).getElementById("detail")?.textContent ?? "Sign in again first.";
  } catch {
    output.value = "The upload broke off. Try again.";
  }
  button.disabled = false;
}

// A part with `data-live` is fetched again for as long as it has that mark. Its value may be a URL that waits for news.
async function follow(part) {
  while ("live" in part.dataset) {
    await pause(part.dataset.live ? 0.5 : 2);
    if (document.hidden) continue;
    try {
      if (part.dataset.live) await fetch(part.dataset.live);
      const reply = await fetch(location.href, { headers: { "X-Refresh": "yes" } });
      if (reply.redirected) return location.reload();
      const fresh = (await parsed(reply)).getElementById(part.id);
      if (!fresh) await pause(5);
      else replace(part, fresh);
    } catch {
      await pause(5); // the box may be restarting
    }
  }
}

function replace(part, fresh) {
  if ("live" in fresh.dataset) part.dataset.live = fresh.dataset.live;
  else delete part.dataset.live;
  const shown = (one) => one.innerHTML.replace(/name="token" value="\w+"/g, "");
  if (shown(fresh) === shown(part) || part.querySelector("[data-typed]")) return;
  const controls = () => [...part.querySelectorAll("a, button")];
  const identity = (control) => control.href ?? control.form?.action;
  const focused = controls().includes(document.activeElement) && identity(document.activeElement);
  part.replaceChildren(...fresh.childNodes);
  controls().find((control) => identity(control) === focused)?.focus({ preventScroll: true });
}

async function comeBack(url) {
  do await pause(1.5);
  while (!(await fetch("/health").then((reply) => reply.ok, () => false)));
  location.replace(url);
}

document.querySelectorAll("[data-live]").forEach(follow);
document.querySelectorAll("[data-return]").forEach((part) => comeBack(part.dataset.return));
