// Forms are posted from here and the page stays, so a refusal loses nothing: not a password, a file or another form.
// `memory/console/forms.py` is the other end.
"use strict";

const NO_ANSWER = "Lore did not answer, so this may not have been saved. What you typed is still here.";
const OUT_OF_DATE = "You have been signed out, or this page is out of date. Copy what you typed, and reload it.";
const edited = new WeakSet();

document.addEventListener("input", ({ target }) => target.form && edited.add(target.form));

// Two drawings of a form are the same form when they have the same fields, about the same rows.
function identity(form) {
  const isAbout = ({ type, name }) => type === "hidden" && !["csrfmiddlewaretoken", "seen"].includes(name);
  return [...form.querySelectorAll("[name]")].map((each) => (isAbout(each) ? each.value : each.name)).join();
}

// Put a fresh drawing of part of the page in place, but for the forms in which something has been typed.
function swap(region, fresh) {
  const twins = [...fresh.querySelectorAll("form")];
  for (const form of [...region.querySelectorAll("form")].filter((each) => edited.has(each))) {
    twins.find((each) => identity(each) === identity(form))?.replaceWith(form);
  }
  region.replaceWith(fresh);
}

function showProblem(form, text) {
  const notice = Object.assign(document.createElement("p"), { textContent: text, role: "alert" });
  notice.className = "lore-notice bad lore-problem";
  form.closest("table") ? form.closest("table").before(notice) : form.append(notice);
  notice.scrollIntoView({ block: "center" });
}

async function pageOf(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function showPage(page, id) {
  const [region, fresh] = [document, page].map((each) => each.querySelector(id ? `#${id}` : "main"));
  swap(region, fresh);
  if (id) fresh.scrollIntoView({ block: "nearest" });
  fresh.querySelector(".lore-messages, [data-focus]")?.focus();
}

async function go(url) {
  const isHere = new URL(url, location).pathname === location.pathname && document.querySelector("main.lore");
  const response = isHere && (await fetch(url));
  if (!response?.ok || response.redirected) {
    location.assign(url);
    return true;
  }
  history.replaceState(null, "", url);
  showPage(await pageOf(response));
}

// Resolves to true while the browser is leaving the page.
async function post(form, body, into) {
  const url = form.getAttribute("action") || location.href;
  const response = await fetch(url, { method: "POST", body, headers: { "X-Lore-Form": "1" } });
  if (response.headers.get("Content-Type") !== "application/json") {
    if (response.redirected || response.status === 403) return showProblem(form, OUT_OF_DATE);
    if (!response.ok) return showProblem(form, NO_ANSWER);
    if (!into) edited.delete(form);
    return showPage(await pageOf(response), into);
  }
  const reply = await response.json();
  if (reply.problem) return showProblem(form, reply.problem);
  if (reply.go) {
    edited.delete(form);
    return go(reply.go);
  }
  body.set("confirmed", "1");
  return confirm(reply.question) && post(form, body, into);
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.matches(":is(#main, main) form[method=post]:not([data-download])")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const [body, label] = [new FormData(form, submitter), [...(submitter?.childNodes ?? [])]];
  // What was said of the last form must not be read as said of this one.
  document.querySelectorAll(".lore-problem, .lore-messages").forEach((each) => each.contains(form) || each.remove());
  form.ariaBusy = "true";
  if (submitter?.dataset.busy) submitter.textContent = submitter.dataset.busy;
  if (await post(form, body, submitter?.dataset.into).catch(() => showProblem(form, NO_ANSWER))) return;
  form.ariaBusy = null;
  submitter?.replaceChildren(...label);
});

// The second click of a double click may come after the page has been drawn again, on the next conflict's button.
document.addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault());

// A page that Back brings out of the browser's memory would still be busy with the form that left it.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
