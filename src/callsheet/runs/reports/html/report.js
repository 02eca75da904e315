"use strict";
// Every piece of a case goes into the page as a text node. The page's policy forbids HTML from strings.

const FIRST_PAGE = 25;
const NEXT_PAGE = 100;
const OUTCOMES = { fail: "Failed", error: "Error", skip: "Skipped", pass: "Passed" };
const SPEAKERS = {
  user: "User", said: "Said", heard: "Heard", reply: "Assistant", asks: "Assistant asks", thinks: "Reasoning",
  call: "Tool call", result: "Tool result", error: "Tool error", outage: "Outage", state: "State", judge: "Judge",
  waits: "User waits", keys: "User presses", "cut-in": "User cuts in", greets: "Assistant greets", hangup: "Hang-up",
};
const VIEWS = {
  All: () => true,
  Failed: (item) => item.outcome === "fail",
  Errors: (item) => item.outcome === "error",
  Flaky: (item) => item.flags?.includes("flaky"),
  Warnings: (item) => item.flags?.includes("warning"),
  Skipped: (item) => item.outcome === "skip",
  Passed: (item) => item.outcome === "pass",
};

const byId = (id) => document.getElementById(id);
const cases = JSON.parse(byId("case-data").textContent);
const filterButtons = document.querySelectorAll("[data-tag]");
const state = { view: "All", filters: new Map(), matches: [] };

function element(name, className, ...children) {
  const node = document.createElement(name);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

function svgElement(name, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [attribute, value] of Object.entries(attributes)) node.setAttribute(attribute, value);
  return node;
}

function icon(outcome) {
  const svg = svgElement("svg", { class: `icon ${outcome}`, role: "img", "aria-label": OUTCOMES[outcome] });
  svg.append(svgElement("use", { href: `#icon-${outcome}` }));
  return svg;
}

// One case

function caseRow(item) {
  const flags = (item.flags ?? []).filter((flag) => flag !== "warning" || item.outcome === "pass");
  const badges = [
    item.side && element("span", "badge", item.side),
    ...flags.map((flag) => element("span", "badge error", flag)),
    item.layer && element("span", `badge ${item.outcome}`, item.layer),
  ];
  const summary = element("summary", "",
    icon(item.outcome),
    element("span", "what", element("span", "title", item.title), item.why && element("span", "why", item.why)),
    element("span", "badges", badges),
    element("span", "time", item.time));
  return folded(`case ${item.outcome}`, summary, () => caseBody(item));
}

// What is inside is built when it is first opened.
function folded(className, summary, build) {
  const node = element("details", className, summary);
  node.addEventListener("toggle", () => node.append(build()), { once: true });
  return node;
}

function caseBody(item) {
  const [first, ...others] = item.talks ?? [];
  return element("div", "body",
    first?.title && element("p", "label", first.title),
    first && conversation(first),
    (item.findings ?? []).map(finding),
    others.map((talk) => folded("rest", element("summary", "", talk.title), () => conversation(talk))),
    item.log && log(item.log),
    element("dl", "facts", item.facts?.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)])),
    item.rerun && command(item.rerun));
}

function conversation(talk) {
  const turns = (talk.turns ?? []).flatMap((turn) =>
    [...turn.lines.map(line), turn.timing && element("p", "timing", turn.timing)]);
  return element("div", "attempt", (talk.calls ?? []).map(timeline), element("div", "talk", turns));
}

function line({ who, text, fault, audio }) {
  return element("div", `line by-${who}${fault ? " fault" : ""}`,
    element("span", "who", SPEAKERS[who] ?? who, fault && element("b", "", " ✕ at fault")),
    element("div", "bubble", text ? element("bdi", "", text) : element("i", "", "nothing")),
    typeof audio === "number"
      ? player(audio, who === "heard" ? "The utterance" : "The reply")
      : audio && element("span", "note", audio));
}

function player(index, label) {
  const node = element("audio");
  node.controls = true;
  node.src = `data:audio/wav;base64,${byId(`clip-${index}`).textContent}`;
  node.setAttribute("aria-label", label);
  return node;
}

function finding({ tone, source, message, expected, actual, hint }) {
  const pair = (name, value) => [element("dt", "", name), element("dd", "", element("code", "", value))];
  return element("div", `finding ${tone}`,
    element("p", "message", tone === "warning" && "Warning: ", message),
    expected && actual && element("dl", "facts", pair("Expected", expected), pair("Got", actual)),
    hint && element("p", "", `Hint: ${hint}`),
    element("p", "note", source));
}

function log(text) {
  const node = element("pre", "log", text);
  node.tabIndex = 0;
  return node;
}

function command(text) {
  const code = element("code", "", text);
  const copy = button("plain", async () => {
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    copy.textContent = copied ? "Copied" : "Selected";
  }, "Copy");
  return element("div", "command", code, copy);
}

// Searching and filtering

function searchText(item) {
  item.searchText ??= [
    item.title, item.why, item.side, item.layer, item.log, item.flags?.join("\n"),
    ...(item.facts ?? []).map(([, value]) => value),
    ...(item.findings ?? []).flatMap((each) => [each.message, each.source]),
    ...(item.talks ?? []).flatMap((talk) => talk.turns ?? []).flatMap((turn) => turn.lines.map((each) => each.text)),
  ].join("\n").normalize().toLowerCase();
  return item.searchText;
}

function refresh() {
  const words = byId("search").value.normalize().toLowerCase().split(/\s+/).filter(Boolean);
  const tags = [...state.filters.values()].map((source) => Number(source.dataset.tag));
  const found = cases.filter((item) =>
    tags.every((tag) => item.tags.includes(tag)) && words.every((word) => searchText(item).includes(word)));
  state.matches = found.filter(VIEWS[state.view]);
  if (byId("order").value === "slowest") state.matches.sort((a, b) => (b.seconds ?? 0) - (a.seconds ?? 0));

  for (const chip of byId("views").children) {
    chip.setAttribute("aria-pressed", chip.value === state.view);
    chip.lastChild.textContent = found.filter(VIEWS[chip.value]).length.toLocaleString("en");
  }
  for (const each of filterButtons) each.setAttribute("aria-pressed", state.filters.get(each.dataset.group) === each);
  byId("active").replaceChildren(...[...state.filters.values()].map(activeChip));
  byId("list").replaceChildren();
  showMore(FIRST_PAGE);
  if (!state.matches.length) byId("list").append(nothingFound());
}

function showMore(count) {
  const list = byId("list");
  const rows = state.matches.slice(list.childElementCount, list.childElementCount + count).map(caseRow);
  list.append(...rows);
  const [shown, total] = [list.childElementCount, state.matches.length];
  byId("status").textContent = `Showing ${shown.toLocaleString("en")} of ${total.toLocaleString("en")}`;
  byId("more").hidden = shown === total;
  return rows;
}

function nothingFound() {
  if (!cases.length) return element("p", "empty", "This run has no results.");
  return element("p", "empty", "No case matches. ", button("link", () => {
    state.filters.clear();
    state.view = "All";
    byId("search").value = "";
    refresh();
    byId("search").focus();
  }, "Clear the filters"));
}

function activeChip(source) {
  const chip = button("chip on", () => {
    state.filters.delete(source.dataset.group);
    refresh();
    source.focus();
  }, source.dataset.label, element("span", "", "✕"));
  chip.setAttribute("aria-label", `Remove the filter: ${source.dataset.label}`);
  return chip;
}

function toggleFilter(source) {
  const { group } = source.dataset;
  if (state.filters.get(group) === source) {
    state.filters.delete(group);
    refresh();
    return;
  }
  state.filters.set(group, source);
  state.view = "All";
  refresh();
  const chip = byId("active").children[[...state.filters.keys()].indexOf(group)];
  chip.focus({ preventScroll: true });
  chip.scrollIntoView({ block: "nearest" });
}

// Keys and theme

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, audio")) return;
  const rows = [...document.querySelectorAll(".case > summary")];
  const here = rows.indexOf(event.target.closest(".case")?.firstChild);
  const onRow = event.target === rows[here];
  const step = { j: 1, k: -1, ArrowDown: onRow && 1, ArrowUp: onRow && -1 }[event.key];
  if (event.key === "/") byId("search").focus();
  else if (step) rows[Math.max(here + step, 0)]?.focus();
  else return;
  event.preventDefault();
}

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const label = () => { byId("theme").textContent = isDark() ? "Light" : "Dark"; };
  byId("theme").addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    label();
  });
  system.addEventListener("change", label);
  label();
}

function start() {
  for (const [name, holds] of Object.entries(VIEWS)) {
    if (!cases.some(holds)) continue;
    const chip = button("chip", () => {
      state.view = name;
      refresh();
    }, name, element("span"));
    chip.value = name;
    byId("views").append(chip);
  }
  for (const each of filterButtons) each.addEventListener("click", () => toggleFilter(each));
  byId("search").addEventListener("input", refresh);
  byId("order").addEventListener("change", refresh);
  byId("more").addEventListener("click", () => showMore(NEXT_PAGE)[0].firstChild.focus());
  document.addEventListener("keydown", onKey);
  setUpTheme();
  refresh();
  document.querySelector(".case.fail, .case.error")?.setAttribute("open", "");
}
