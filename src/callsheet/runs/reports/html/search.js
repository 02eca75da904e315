// Finds the cases that meet what the reader chose: the view, the filters and the words searched for.

const report = JSON.parse(byId("case-data").textContent);

const hasOutcome = (outcome) => (result) => result.outcome === outcome;
const hasFlag = (flag) => (result) => result.flags?.includes(flag);
const isInGroup = (group) => (result, { item }) => item.groups?.includes(group);
const VIEWS = new Map(Object.entries({
  All: () => true,
  Regressed: isInGroup("Regressed"),
  Fixed: isInGroup("Fixed"),
  Differ: isInGroup("Differ"),
  Failed: hasOutcome("fail"),
  Errors: hasOutcome("error"),
  Flaky: hasFlag("flaky"),
  Warnings: hasFlag("warning"),
  Skipped: hasOutcome("skip"),
  "Not run": hasOutcome("pending"),
  Passed: (result, { worst }) => result.outcome === "pass" && worst.outcome === "pass",
  Added: isInGroup("Added"),
  Removed: isInGroup("Removed"),
}));
const ORDERS = new Map(Object.entries({
  worst: (a, b) => a.result.rank - b.result.rank,
  slowest: (a, b) => b.seconds - a.seconds,
}));

// So that what is typed on a keyboard finds what a model or a phone wrote: "don't" finds "Don’t".
function plainForm(text) {
  return text.replace(/[‘’ʼ´]/g, "'").replace(/[“”„]/g, '"').normalize("NFKC").toLowerCase();
}

function textsOf({ why, layer, log, flags = [], facts = [], findings = [], talks = [] }) {
  return [
    why, layer, log, ...flags,
    ...facts.map(([, value]) => value),
    ...findings.flatMap((each) => [each.message, each.hint, each.expected, each.actual, each.source]),
    ...talks.flatMap((talk) => talk.turns ?? []).flatMap((turn) => turn.lines.map((each) => each.text)),
  ];
}

function searchText(item) {
  item.searchText ??= plainForm([item.title, item.label, ...item.results.flatMap(textsOf)].join("\n"));
  return item.searchText;
}

function worstOf(results) {
  return results.toSorted((a, b) => a.rank - b.rank)[0];
}

// Tells whether a result is in every one of these groups.
function filterBy(groups) {
  const tags = groups.map(([group, name]) => report.tags.indexOf(`${group}=${name}`));
  return (result) => tags.every((tag) => result.tags.includes(tag));
}

// The cases that hold every word. Each has those of its results that pass every filter,
// and its worst result on the chosen side, or else on any side.
function findCases({ search, filters }) {
  const words = plainForm(search).split(/\s+/).filter(Boolean);
  const side = filters.get("side") ?? report.mainSide;
  const isOnSide = filterBy(side === null ? [] : [["side", side]]);
  const passesFilters = filterBy([...filters]);
  return report.cases
    .map((item) => {
      const onSide = item.results.filter(isOnSide);
      return { item, results: onSide.filter(passesFilters), worst: worstOf(onSide) };
    })
    .filter(({ item, results }) => results.length && words.every((word) => searchText(item).includes(word)));
}

function resultsInView(found, view) {
  return found.results.filter((result) => VIEWS.get(view)(result, found));
}

function countInView(found, view) {
  return found.filter((each) => resultsInView(each, view).length).length;
}

// The rows of one view, in order. Each has its case, and the result that speaks for it.
// A pass never speaks for a case that did worse on another side.
function rowsInView(found, { show, order }) {
  return found
    .map((each) => ({ ...each, results: resultsInView(each, show) }))
    .filter(({ results }) => results.length)
    .map(({ item, results, worst }) => {
      const result = worstOf(results);
      const seconds = Math.max(...results.map((each) => each.seconds ?? 0));
      return { item, result: result.outcome === "pass" ? worst : result, seconds };
    })
    .sort(ORDERS.get(order));
}
