// The list of cases and its controls. It comes last in the page, and starts it.

const FIRST_PAGE = 25;
const NEXT_PAGE = 100;
const DIGIT_PIXELS = 9;
const CELL_EDGE_PIXELS = 4;

const filterButtons = [...document.querySelectorAll("[data-group]")];
let choice; // What the reader chose. See address.js.
let rows = []; // All that meet the choice. The list holds the first of them.

// Drawing

// A case stays open if it is among the first `reach` rows. Only a link reaches further than the first page.
function draw(reach = FIRST_PAGE) {
  const found = findCases(choice);
  rows = rowsInView(found, choice);
  for (const chip of byId("views").children) {
    chip.setAttribute("aria-pressed", chip.value === choice.show);
    chip.hidden = !chip.dataset.isUsed && chip.value !== choice.show;
    chip.lastChild.textContent = countInView(found, chip.value).toLocaleString("en");
  }
  for (const each of filterButtons) {
    each.setAttribute("aria-pressed", choice.filters.get(each.dataset.group) === each.dataset.name);
  }
  byId("active").replaceChildren(...[...choice.filters].map(activeChip));
  byId("unknown").hidden = true;

  const listed = new Set(rows.slice(0, reach).map(({ item }) => item.link));
  choice.open = new Set([...choice.open].filter((link) => listed.has(link)));
  byId("list").replaceChildren();
  showMore(Math.max(FIRST_PAGE, rows.findLastIndex(({ item }) => choice.open.has(item.link)) + 1));
  if (!rows.length) byId("list").append(nothingFound());
}

function showMore(count) {
  const list = byId("list");
  const added = rows.slice(list.childElementCount, list.childElementCount + count).map(listRow);
  list.append(...added);
  const [shown, total] = [list.childElementCount, rows.length];
  byId("status").textContent = `Showing ${shown.toLocaleString("en")} of ${total.toLocaleString("en")}`;
  byId("more").hidden = shown === total;
  return added;
}

function listRow({ item, result }) {
  const linkTo = () => addressOf({ ...choice, open: [item.link] });
  const node = caseRow(item, result, { isOpen: choice.open.has(item.link), linkTo });
  node.addEventListener("toggle", () => {
    if (!node.isConnected || node.open === choice.open.has(item.link)) return;
    if (node.open) choice.open.add(item.link);
    else choice.open.delete(item.link);
    saveInAddress(choice);
  });
  return node;
}

function nothingFound() {
  if (!report.cases.length) return element("p", "empty", "This run has no results.");
  return element("p", "empty", "No case matches. ", button("link", () => {
    byId("search").value = "";
    choose({ show: DEFAULTS.show, search: "", filters: new Map() });
    focusViews();
  }, "Clear the filters"));
}

function viewChip(name) {
  const chip = button("chip", () => choose({ show: name }), name, element("span"));
  chip.value = name;
  const holdsOnOneSide = (item) => item.results.some((result) => VIEWS.get(name)(result, { item, worst: result }));
  if (report.cases.some(holdsOnOneSide)) chip.dataset.isUsed = "yes";
  return chip;
}

function activeChip([group, name]) {
  const source = filterButtons.find(({ dataset }) => dataset.group === group && dataset.name === name);
  const label = source?.dataset.label ?? `${group}: ${name}`;
  const chip = button("chip on", () => {
    removeFilter(group);
    focusViews();
  }, element("bdi", "", label), element("span", "", "✕"));
  chip.setAttribute("aria-label", `Remove the filter: ${label}`);
  return chip;
}

// Choosing

function choose(changes, options) {
  Object.assign(choice, changes);
  draw();
  saveInAddress(choice, options);
}

function removeFilter(group) {
  choose({ filters: new Map([...choice.filters].filter(([each]) => each !== group)) });
}

function toggleFilter({ group, name }) {
  if (choice.filters.get(group) === name) {
    removeFilter(group);
    return;
  }
  choose({ filters: new Map([...choice.filters, [group, name]]) });
  const chip = byId("active").children[[...choice.filters.keys()].indexOf(group)];
  chip.focus({ preventScroll: true });
  chip.scrollIntoView({ block: "nearest" });
}

// For a control that removes itself: the focus stays at the top of the list, and the page does not move.
function focusViews() {
  byId("views").querySelector("[aria-pressed=true]").focus({ preventScroll: true });
}

// With nothing in the address, the page opens on its first failure.
function followAddress() {
  choice = choiceInAddress();
  if (!VIEWS.has(choice.show)) choice.show = DEFAULTS.show;
  if (!ORDERS.has(choice.order)) choice.order = DEFAULTS.order;
  byId("search").value = choice.search;
  byId("order").value = choice.order;
  const linked = [...choice.open].at(-1);
  if (!location.hash && !history.state) {
    const [first] = rowsInView(findCases(choice), choice);
    if (["fail", "error"].includes(first?.result.outcome)) choice.open.add(first.item.link);
  }
  draw(Infinity);
  if (linked !== undefined) revealCase(linked);
}

function revealCase(link) {
  const index = rows.findIndex(({ item }) => item.link === link);
  if (index >= 0) {
    const summary = byId("list").children[index].firstChild;
    summary.focus({ preventScroll: true });
    summary.scrollIntoView();
    return;
  }
  const isHidden = report.cases.some((item) => item.link === link);
  const notice = isHidden ? "These filters hide the case " : "This report has no case ";
  byId("unknown").replaceChildren(notice, element("bdi", "", link), ".");
  byId("unknown").hidden = false;
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, audio")) return;
  const summaries = [...document.querySelectorAll(".case > summary")];
  const here = summaries.indexOf(event.target.closest(".case")?.firstChild);
  const onRow = event.target === summaries[here];
  const step = { j: 1, k: -1, ArrowDown: onRow && 1, ArrowUp: onRow && -1 }[event.key];
  if (event.key === "/") byId("search").focus();
  else if (step) summaries[Math.max(here + step, 0)]?.focus();
  else return;
  event.preventDefault();
}

// The style sheet widens the panels, and shortens the tools' names, until every column of the heat map fits.
function fitHeatMap() {
  const digits = Math.max(2, ...[...document.querySelectorAll(".heat button")].map((cell) => cell.textContent.length));
  const columns = document.querySelectorAll(".heat thead th").length;
  document.body.style.setProperty("--heat-cells", `${columns * (digits * DIGIT_PIXELS + CELL_EDGE_PIXELS)}px`);
}

function start() {
  fitHeatMap();
  byId("views").append(...[...VIEWS.keys()].map(viewChip));
  byId("order").after(copyButton("Copy link", () => addressOf(choice)));
  for (const each of filterButtons) each.addEventListener("click", () => toggleFilter(each.dataset));
  byId("search").addEventListener("input", ({ target }) => choose({ search: target.value }, { isTyping: true }));
  byId("order").addEventListener("change", ({ target }) => choose({ order: target.value }));
  byId("more").addEventListener("click", () => showMore(NEXT_PAGE)[0].firstChild.focus());
  byId("skip").addEventListener("click", (event) => {
    event.preventDefault(); // Its "#cases" would take the place of the choice in the address.
    byId("cases").focus();
  });
  document.addEventListener("keydown", onKey);
  window.addEventListener("popstate", followAddress);
  followAddress();
}

start();
