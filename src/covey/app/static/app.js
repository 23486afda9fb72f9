// The server renders every page and keeps every form. This sends it one change at a time, and
// brings the page in line with its answer without disturbing what the user is doing.
"use strict";

const LOST = "covey does not answer. Start covey app again, and open the address that it " +
  "prints. Your files, choices and studies are kept.";
let queue = Promise.resolve();
let waiting = 0;

function say(text) {
  document.getElementById("status").textContent = text;
}

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  const { value, checked } = fresh;
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const own of fresh.attributes) {
    if (old.getAttribute(own.name) !== own.value) old.setAttribute(own.name, own.value);
  }
  morphChildren(old, [...fresh.childNodes]);
  const isBeingTyped = old === document.activeElement &&
    (old.isUnsent || old.matches("[type=text], [type=search]"));
  if (old.matches("input:not([type=file]), select") && !isBeingTyped) {
    Object.assign(old, { value, checked });
  }
}

function morphChildren(parent, children) {
  const wanted = new Set(children.map((child) => child.id));
  for (const own of [...parent.children]) if (own.id && !wanted.has(own.id)) own.remove();
  let next = parent.firstChild;
  for (const child of children) {
    let match = next;
    while (match && (match.nodeName !== child.nodeName || match.id !== child.id)) {
      match = child.id ? match.nextSibling : null;
    }
    if (!match) {
      parent.insertBefore(child, next);
      continue;
    }
    while (next !== match) [next] = [next.nextSibling, next.remove()];
    next = match.nextSibling;
    morph(match, child);
  }
  while (next) [next] = [next.nextSibling, next.remove()];
}

// With a `change` this posts it. Without one it shows `url`, such as another page of columns.
function update(change, url = null) {
  const main = document.querySelector("main");
  const request = change ? { method: "POST", body: new URLSearchParams(change) } : {};
  waiting += 1;
  main.setAttribute("aria-busy", "true");
  say(change?.do === "run" ? "Starting…" : "Checking…");
  queue = queue.then(async () => {
    const response = await fetch(url ?? location.href, request);
    if (response.status === 403) throw new Error(LOST);
    if (response.redirected) return location.assign(response.url);
    if (url) history.replaceState(null, "", url);
    const text = await response.text();
    const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("main");
    if (!fresh) return say("covey met a fault of its own. Its window has the details.");
    if (waiting > 1) return;
    morph(main, fresh);
    say("");
    const next = main.querySelector("[data-next]");
    const isLost = document.activeElement === document.body;
    if (next && (isLost || ["run", "answer"].includes(change?.do))) next.focus();
  }).catch(() => say(LOST)).finally(() => {
    if (!(waiting -= 1)) main.removeAttribute("aria-busy");
  });
}

function upload(file) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `/tables?name=${encodeURIComponent(file.name)}`);
    request.responseType = "json";
    request.upload.onprogress = (event) =>
      say(`Adding ${file.name}: ${Math.round((100 * event.loaded) / event.total)}%`);
    request.onload = () =>
      request.response?.key ? resolve(request.response.key) : reject(request.response?.error ?? LOST);
    request.onerror = () => reject(`${file.name} could not be added. Check that it is a file, ` +
      "of at most 2 GiB, and that covey app is still running.");
    request.send(file);
  });
}

// A file goes to the field that `input` names; or else starts a study, with the smaller of two
// as its sample sheet.
async function addFiles(input, files) {
  const error = document.getElementById(`${input.id}-error`);
  error.textContent = "";
  try {
    const [table, sheet] = [...files].sort((a, b) => b.size - a.size);
    if (!table) return;
    const key = await upload(table);
    if (input.dataset.field) return update({ do: "set", name: input.dataset.field, value: key });
    const url = `/tables/${key}`;
    if (sheet) {
      const body = new URLSearchParams({ do: "set", name: "labels", value: await upload(sheet) });
      await fetch(url, { method: "POST", body });
    }
    say("Reading…");
    location.assign(url);
  } catch (message) {
    say("");
    error.textContent = message;
  } finally {
    input.value = "";
  }
}

function send(field) {
  const value = field.type === "checkbox" ? field.checked : field.value;
  field.isUnsent = false;
  update({ do: field.dataset.do, name: field.dataset.name, value });
  if (field.dataset.do === "add") field.value = "";
}

// Keys step a closed list through values that are not meant, so it waits for Enter or for Tab.
document.addEventListener("keydown", ({ target, key }) => {
  if (key === "Enter" && target.isUnsent) send(target);
  target.isStepping = target.matches("select") && key !== "Enter" && key !== "Tab";
  setTimeout(() => (target.isStepping = false));
});
document.addEventListener("focusout", ({ target }) => target.isUnsent && send(target));

document.addEventListener("change", ({ target }) => {
  if (target.type === "file") return addFiles(target, target.files);
  if (!target.dataset.do) return;
  if (target.isStepping) target.isUnsent = true;
  else send(target);
});

document.addEventListener("click", async (event) => {
  const target = event.target.closest("button[data-do], a[data-stay], button[data-copy]");
  if (!target) return;
  event.preventDefault();
  const { do: action, name = "", value = "", copy } = target.dataset;
  if (copy) {
    await navigator.clipboard.writeText(document.getElementById(copy).textContent);
    say("Copied.");
    setTimeout(say, 2000, "");
  } else if (action !== "run" || !target.dataset.pressed) {
    if (action === "run") target.dataset.pressed = "once";
    update(action && { do: action, name, value }, action ? null : target.href);
  }
});

document.addEventListener("input", ({ target }) => {
  if (target.id !== "find") return;
  clearTimeout(target.timer);
  target.timer = setTimeout(() => update(null, `?find=${encodeURIComponent(target.value)}`), 200);
});

document.addEventListener("submit", () => say("Working…"));
window.addEventListener("pageshow", () => say(""));

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    const zone = event.target.closest?.(".drop") ?? document.querySelector(".drop");
    zone?.classList.toggle("over", type === "dragover");
    if (zone && type === "drop") addFiles(zone.querySelector("[type=file]"), event.dataTransfer.files);
  });
}

async function follow(bar) {
  const state = await fetch(bar.dataset.state).then((response) => response.json()).catch(() => LOST);
  if (state === LOST) return say(LOST);
  if (!state) return location.reload();
  if (state.total) Object.assign(bar, { max: state.total, value: state.done });
  document.getElementById("stage").textContent = state.words;
  setTimeout(follow, 200, bar);
}

document.querySelectorAll("progress[data-state]").forEach(follow);
