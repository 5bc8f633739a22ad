// Gives labels, follows the keyboard, and keeps the page up to date. The server draws everything.
"use strict";

const POLL_MS = 1500;

// For each decision, the labels that put everything back.
const undoings = [];
let isBusy = false;
let refreshes = 0;

// A name was being typed for a group that is gone. Keys wait until Enter, Escape or a click.
let isDeaf = false;

const main = () => document.querySelector("main");
const groups = () => [...document.querySelectorAll(".group")];
const current = () => document.querySelector(".group.current");
const idsOf = (cards) => [...cards].map((card) => card.dataset.id);
const unticked = (part) => part.querySelectorAll(".card:has(input:not(:checked))");
const tabStops = () => [...main().querySelectorAll("a, button, input, summary, [tabindex]")];
const isTyping = () => document.activeElement.matches("input:not([type=checkbox])");

function say(text, isProblem = false) {
  const message = document.getElementById("message");
  message.textContent = text;
  message.classList.toggle("bad", isProblem);
  document.getElementById("undo").hidden = undoings.length === 0;
  document.getElementById("toast").hidden = false;
}

function choose(group, scrolls) {
  current()?.classList.remove("current");
  group?.classList.add("current");
  if (group && scrolls) {
    group.focus({ preventScroll: true });
    group.scrollIntoView({ block: "nearest" });
  }
}

// What the reader has done on the page, by passage, since the groups may change.
function noteReader() {
  const focused = document.activeElement;
  const typed = new Map();
  for (const box of document.querySelectorAll(".group form input")) {
    for (const id of idsOf(box.closest(".group").querySelectorAll(".card"))) typed.set(id, box.value);
  }
  return {
    place: Math.max(groups().indexOf(current()), 0),
    chosen: idsOf(current()?.querySelectorAll(".card") ?? []),
    leftOut: idsOf(unticked(document)),
    typed,
    wasTyping: isTyping(),
    wasInGroup: Boolean(focused.closest(".group")),
    card: focused.closest(".card")?.dataset.id,
    stop: tabStops().indexOf(focused),
  };
}

function restoreReader(reader, afterLabel) {
  let same;
  for (const group of groups()) {
    const cards = [...group.querySelectorAll(".card")];
    for (const card of cards) {
      const tick = card.querySelector("input");
      if (tick) tick.checked = !reader.leftOut.includes(card.dataset.id);
    }
    const ids = idsOf(cards);
    group.querySelector("form input").value = ids.map((id) => reader.typed.get(id)).find(Boolean) ?? "";
    if (ids.some((id) => reader.chosen.includes(id))) same ??= group;
  }
  const scrolls = afterLabel && (reader.wasInGroup || reader.stop < 0);
  choose(same ?? groups()[reader.place] ?? groups().at(-1), scrolls);
  let target;
  if (reader.wasTyping && reader.wasInGroup) {
    // Even if its group is gone: the next letters must not act as keys.
    target = current()?.querySelector("form input");
    isDeaf = !target;
  } else if (reader.card) {
    const card = [...document.querySelectorAll(".card")].find((each) => each.dataset.id === reader.card);
    target = card?.querySelector("input, button");
  } else if (!afterLabel && reader.stop >= 0) {
    target = reader.wasInGroup ? current() : tabStops()[reader.stop];
  }
  target?.focus({ preventScroll: true });
}

// Draws the page again, and keeps the reader's place.
async function refresh(afterLabel) {
  const number = ++refreshes;
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(await response.text());
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (number !== refreshes || (!afterLabel && (isBusy || isTyping()))) return;
  const reader = noteReader();
  main().replaceWith(page.querySelector("main"));
  restoreReader(reader, afterLabel);
}

async function post(label) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch("/api/labels", { method: "POST", headers, body: JSON.stringify(label) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// One at a time, so that a second key press cannot label a group that nobody has seen yet.
async function busily(work) {
  if (isBusy) return;
  isBusy = true;
  main().setAttribute("aria-busy", "true");
  try {
    const text = await work();
    await refresh(true);
    say(text);
  } catch (error) {
    say(error.message, true);
  } finally {
    isBusy = false;
    main().removeAttribute("aria-busy");
  }
}

function label(control, state, name) {
  const card = control.closest(".card");
  const group = control.closest(".group");
  const leftOut = card ? [] : idsOf(unticked(group));
  const all = idsOf(card ? [card] : group.querySelectorAll(".card"));
  const ids = all.filter((id) => !leftOut.includes(id));
  if (ids.length === 0) return say("Tick at least one passage.", true);
  const passages = ids.length === 1 ? "1 passage" : `${ids.length} passages`;
  const texts = {
    enrolled: `Enrolled ${passages} as ${name}.`,
    rejected: `That is not ${name}. It waits for a label.`,
    stranger: `Marked ${passages} as a stranger's.`,
    discarded: `Discarded ${passages}.`,
    unknown: "Taken back.",
  };
  busily(async () => {
    const { note, undo } = await post({ ids, state, name });
    undoings.push(undo);
    // What was left out of this group is a group of its own now.
    if (!card) {
      for (const tick of group.querySelectorAll(".card input")) tick.checked = true;
      group.querySelector("form input").value = "";
      if (group.contains(document.activeElement)) group.focus({ preventScroll: true });
    }
    return `${texts[state]} ${note}`;
  });
}

function undo() {
  if (undoings.length === 0) return;
  busily(async () => {
    for (const each of undoings.pop()) await post(each);
    return "Undone.";
  });
}

async function poll() {
  const light = document.getElementById("live");
  let isLive = true;
  try {
    if (!document.hidden && !isBusy) {
      const response = await fetch("/api/version");
      isLive = response.ok;
      const hasChanged = (await response.json()) !== main().dataset.version;
      if (isLive && (hasChanged || "refreshes" in main().dataset) && !isTyping()) await refresh(false);
    }
  } catch {
    isLive = false;
  }
  light.textContent = isLive ? "Live" : "Offline";
  light.className = `pill ${isLive ? "good" : "bad"}`;
  setTimeout(poll, POLL_MS);
}

document.addEventListener("click", ({ target }) => {
  isDeaf = false;
  if (target.closest("#undo")) return undo();
  if (target.closest(".group")) choose(target.closest(".group"), false);
  const button = target.closest("button[data-state]");
  if (button) label(button, button.dataset.state, button.dataset.name);
});

document.addEventListener("focusin", ({ target }) => {
  if (target.closest(".group")) choose(target.closest(".group"), false);
});

document.addEventListener("submit", (event) => {
  if (!event.target.closest(".group")) return;
  event.preventDefault();
  label(event.target, "enrolled", event.target.querySelector("input").value.trim());
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (isDeaf) {
    isDeaf = key !== "enter" && key !== "escape";
    return;
  }
  if (isTyping() && key === "escape") return choose(current(), true);
  if (isTyping() || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { j: 1, k: -1 }[key];
  const controls = [...(current()?.querySelectorAll("[data-key]") ?? [])];
  const control = controls.find((each) => each.dataset.key === key);
  if (step) choose(groups()[groups().indexOf(current()) + step] ?? current(), true);
  else if (event.repeat) return;
  else if (key === "u") undo();
  else if (control?.matches("input")) control.focus();
  else if (control) control.click();
  else return;
  event.preventDefault();
});

// The cookie stands for the token from here on, so it need not stay in the address bar.
const address = new URL(location.href);
address.searchParams.delete("token");
history.replaceState(null, "", address);
choose(groups()[0], false);
setTimeout(poll, POLL_MS);
