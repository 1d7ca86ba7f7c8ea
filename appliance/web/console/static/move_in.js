// Uploads a folder or some files: it lists them to the box, and sends those that the box asks for.
"use strict";

(() => {
  const UPLOAD = "form[data-move-in]";
  const pickersOf = (form) => [...form.querySelectorAll("[type=file]")];

  function post(url, token, body, onProgress) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest(); // `fetch` cannot tell how much is sent
      request.open("POST", url);
      request.setRequestHeader("X-Token", token);
      request.upload.onprogress = onProgress;
      request.onerror = () => reject(new Error("The upload broke off, or a file changed after you chose it. Choose it again."));
      request.onload = () => {
        if (request.status < 300 && request.responseURL.endsWith(url)) return resolve(request.responseText);
        const page = new DOMParser().parseFromString(request.responseText, "text/html");
        const detail = page.getElementById("detail");
        reject(Object.assign(new Error(detail?.textContent ?? "Sign in again first."), { field: detail?.dataset.field }));
      };
      request.send(body);
    });
  }

  // As the box marks a field of any other form.
  function mark(control, text) {
    control.after(Object.assign(document.createElement("span"), { className: "field-error", id: "field-error", textContent: text }));
    control.setAttribute("aria-invalid", "true");
    control.setAttribute("aria-describedby", "field-error");
    control.focus();
  }

  async function send(form) {
    form.querySelector(".field-error")?.remove();
    for (const name of ["aria-invalid", "aria-describedby"]) form.querySelector(`[${name}]`)?.removeAttribute(name);
    const [button, output, bar] = ["button", "output", "progress"].map((part) => form.querySelector(part));
    const chosen = pickersOf(form).flatMap((picker) => [...picker.files]);
    if (!chosen.length) return (output.value = "Choose a folder that has files in it, or a file.");
    const { token, agent, project } = form.elements;
    const files = chosen.map((file) => ({ path: file.webkitRelativePath || file.name, size: file.size, modified: Math.max(file.lastModified / 1000, 0) }));
    button.disabled = true;
    output.value = "Uploading…";
    try {
      const offer = JSON.stringify({ agent: agent.value, project: project.value, files });
      const { id, wanted } = JSON.parse(await post("/console/move-in/offer", token.value, offer));
      bar.hidden = false;
      const body = new Blob(wanted.map((number) => chosen[number]));
      await post(`/console/move-in/${id}/files`, token.value, body, ({ loaded, total }) => (bar.value = loaded / (total || 1)));
      location.assign("/console/move-in");
    } catch (error) {
      const control = form.elements[error.field];
      output.value = control ? "" : error.message;
      if (control) mark(control, error.message);
      [button.disabled, bar.hidden] = [false, true];
    }
  }

  document.addEventListener("change", ({ target }) => {
    if (!target.matches(`${UPLOAD} [type=file]`)) return;
    for (const picker of pickersOf(target.form)) if (picker !== target) picker.value = "";
    const [first, count] = [target.files[0], target.files.length];
    const name = first?.webkitRelativePath.split("/")[0];
    const chosen = name ? `The folder ${name}, with ${count.toLocaleString("en")} file${count > 1 ? "s" : ""}.` : count > 1 ? `${count} files.` : first?.name;
    target.form.querySelector("[data-chosen]").textContent = chosen ?? "Nothing is chosen yet.";
    target.form.querySelector("output").value = "";
  });

  document.addEventListener("submit", (event) => {
    if (!event.target.matches(UPLOAD)) return;
    event.preventDefault();
    send(event.target);
  });
})();
