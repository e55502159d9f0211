// Keys, confirmations and live updates. Forms are in forms.js.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const parse = (html) => new DOMParser().parseFromString(html, "text/html");

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

document.addEventListener("click", (event) => {
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  const name = event.target.dataset?.tickAll;
  if (name) all(`input[name=${name}]`).forEach((box) => (box.checked = event.target.checked));
});

// A held key must not settle one conflict after another.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, textarea, select")) return;
  const control = all("[data-key]").find((each) => each.dataset.key === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  control.matches("input") ? control.focus() : control.click();
});

// The theme takes every file input for its own widget, and would write the name into some text box or fail.
document.addEventListener("change", (event) => event.target.matches(".lore [type=file]") && event.stopPropagation(), true);

// While a question is out, the socket shows each step as it ends.
document.addEventListener("submit", () => document.querySelector(".lore-trace")?.replaceChildren());

function showStep({ tab, name, summary }) {
  if (document.querySelector("[data-ask] [name=tab]")?.value !== tab) return;
  document.querySelector(".lore-trace")?.append(element("li", "", `${name}: ${summary}`));
}

async function refreshLists() {
  const isInUse = (region) => region.contains(document.activeElement) || region.querySelector(":checked");
  if (!all("[data-live]").length) return;
  const main = document.querySelector("main");
  const response = await fetch(location.href, { headers: { "X-Lore-Refresh": "1" } }).catch(() => null);
  if (!response?.ok || response.redirected) return;
  const fresh = parse(await response.text());
  if (main !== document.querySelector("main")) return; // a form has drawn the page again since
  for (const region of all("[data-live]").filter((each) => !isInUse(each))) {
    const replacement = fresh.getElementById(region.id);
    if (!replacement) {
      fresh.querySelector("main").prepend(...all(".lore-messages"));
      return swap(main, fresh.querySelector("main"));
    }
    swap(region, replacement);
  }
}

// Work that a worker is doing announces nothing until it ends.
(async function watchWork() {
  if (all("[data-live=busy]").length) await refreshLists();
  setTimeout(watchWork, 2000);
})();

function listen(pause = 1000) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/console/live/`);
  socket.onmessage = ({ data }) => {
    const { step, waiting, version } = JSON.parse(data);
    pause = 1000;
    if (step) return showStep(step);
    const sidebar = document.querySelector(".lore-sidebar");
    let isStale = sidebar.dataset.version ? sidebar.dataset.version !== version : Boolean(all("[data-live=eager]").length);
    sidebar.dataset.version = version;
    for (const badge of all("[data-waiting]")) {
      const count = String(waiting[badge.dataset.waiting] || "");
      isStale ||= badge.textContent !== count;
      badge.textContent = count;
    }
    if (isStale) refreshLists();
  };
  socket.onclose = () => setTimeout(() => listen(Math.min(2 * pause, 60000)), pause);
}

document.addEventListener("DOMContentLoaded", () => {
  // The theme's switches for the sidebar are spans, which a keyboard cannot reach.
  for (const toggle of all('[x-on\\:click="sidebarToggle()"]')) {
    Object.assign(toggle, { tabIndex: 0, role: "button", ariaLabel: "Show or hide the screens" });
    toggle.addEventListener("keydown", ({ key }) => ["Enter", " "].includes(key) && toggle.click());
  }
  // The sidebar is taller than a laptop's screen.
  document.querySelector(".lore-screens [aria-current]")?.scrollIntoView({ block: "nearest" });
  if (document.querySelector(".lore-sidebar")) listen();
});
