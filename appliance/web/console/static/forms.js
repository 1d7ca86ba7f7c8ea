// Keeps what is typed into a form in this tab until the box has answered it, so that a dropped network loses nothing.
"use strict";

(() => {
  const isPost = (form) => form?.getAttribute("method") === "post";
  const isKept = (control) => control.name && control.matches("textarea, select, input:not([type=hidden], [type=password], [type=file])");
  const isTick = (control) => control.matches("[type=checkbox], [type=radio]");
  const nameOf = (control) => (isTick(control) ? `${control.name}=${control.value}` : control.name);
  // What the box sent. The present value may be one that the browser has put back by itself.
  const sentAs = (control) =>
    isTick(control) ? control.defaultChecked : (control.defaultValue ?? (control.querySelector("[selected]") ?? control.options[0])?.value);
  const hidden = (form, name) => form.querySelector(`[type=hidden][name=${name}]`);

  // As on the server, a form is known by where it is sent, and by the hidden fields that say what it is about.
  function keyOf(form) {
    const about = [...form.querySelectorAll("[type=hidden]")].filter(({ name }) => !["token", "shown", "etag"].includes(name));
    const path = new URL(form.getAttribute("action") ?? "", location.href).pathname;
    return JSON.stringify(["typed", path, ...about.map(({ value }) => value)]);
  }

  function say(form, text) {
    const note = form.querySelector("p.form-note") ?? form.appendChild(document.createElement("p"));
    Object.assign(note, { className: "form-note", role: "status", textContent: text });
    return note;
  }

  function keep(form) {
    const typed = [...form.querySelectorAll("[data-typed]")].filter(isKept);
    if (!typed.length) return;
    const values = Object.fromEntries(typed.map((one) => [nameOf(one), isTick(one) ? one.checked : one.value]));
    sessionStorage.setItem(keyOf(form), JSON.stringify({ values, shown: hidden(form, "shown")?.value, etag: hidden(form, "etag")?.value }));
  }

  function putBack(form) {
    const kept = JSON.parse(sessionStorage.getItem(keyOf(form)));
    if (!kept || !hidden(form, "shown")) return;
    const [shown, before] = [hidden(form, "shown").value, kept.shown].map((text) => new URLSearchParams(text));
    const differs = (one) => nameOf(one) in kept.values && kept.values[nameOf(one)] !== sentAs(one);
    const controls = [...form.elements].filter(isKept).filter(differs);
    if (!controls.length) return;
    for (const control of controls) {
      control[isTick(control) ? "checked" : "value"] = kept.values[nameOf(control)];
      control.dataset.typed = "";
      control.closest("details")?.setAttribute("open", "");
      if (before.has(control.name)) shown.set(control.name, before.get(control.name));
    }
    hidden(form, "shown").value = shown;
    if (kept.etag && hidden(form, "etag")) hidden(form, "etag").value = kept.etag;
    const discard = Object.assign(document.createElement("button"), { type: "button", className: "slight", textContent: "Discard it" });
    discard.addEventListener("click", () => {
      sessionStorage.removeItem(keyOf(form));
      location.reload();
    });
    const note = say(form, "What you typed here earlier is back. It is not saved yet. ");
    note.append(discard);
    form.prepend(note);
  }

  document.addEventListener("input", ({ target }) => {
    if (!isPost(target.form) || !isKept(target)) return;
    target.dataset.typed = "";
    keep(target.form);
  });

  document.addEventListener("click", ({ target }) => {
    if (target.matches("form [data-discard]")) sessionStorage.removeItem(keyOf(target.closest("form")));
  });

  // Typed text leaves its page only once the box is known to be there, or the browser's error page would replace it.
  let reached = null;
  async function sendIfReachable(form, button) {
    try {
      await fetch("/console/static/icon.svg", { cache: "no-store", signal: AbortSignal.timeout(20_000) });
    } catch {
      const note = say(form, "The box cannot be reached, so nothing was sent. What you typed is still here.");
      (button?.closest(".actions") ?? form).append(note);
      return note.scrollIntoView({ block: "center" });
    }
    reached = form;
    form.requestSubmit(button);
    reached = null;
  }

  // On the window, so that it comes after a confirmation that was declined.
  addEventListener("submit", (event) => {
    const form = event.target;
    if (!isPost(form) || event.defaultPrevented) return;
    if (form !== reached && !form.dataset.confirm && form.querySelector("[data-typed]")) {
      event.preventDefault();
      sendIfReachable(form, event.submitter);
    } else if (form.getAttribute("action") === "/console/logout") {
      sessionStorage.clear();
    } else if (hidden(form, "shown")) {
      sessionStorage.setItem("sent", keyOf(form));
    }
  });

  // A slow device may show the page only after the shield in the style sheet has gone. This one counts from the paint.
  if ("answered" in document.body.dataset) {
    const [longest, afterPaint] = [3000, 600];
    const shield = document.body.animate({ visibility: ["visible", "visible"] }, { duration: longest, pseudoElement: "::after" });
    new PerformanceObserver((paints) => {
      const [paint] = paints.getEntriesByName("first-contentful-paint");
      if (paint) shield.currentTime = longest - afterPaint + performance.now() - paint.startTime;
    }).observe({ type: "paint", buffered: true });
  }

  // Once the box has answered, it has either saved the text or put it back into the page.
  const sent = sessionStorage.getItem("sent");
  sessionStorage.removeItem("sent");
  if (sent && "answered" in document.body.dataset) sessionStorage.removeItem(sent);
  for (const form of [...document.forms].filter(isPost)) {
    putBack(form);
    keep(form);
  }
})();
