// Finds the cases that meet what the reader chose: the view, the filters and the words searched for.

const report = JSON.parse(byId("case-data").textContent);

const hasOutcome = (outcome) => (result) => result.outcome === outcome;
const hasFlag = (flag) => (result) => result.flags?.includes(flag);
const isInGroup = (group) => (result, item) => item.groups?.includes(group);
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
  Passed: hasOutcome("pass"),
  Added: isInGroup("Added"),
  Removed: isInGroup("Removed"),
}));
const ORDERS = new Map(Object.entries({
  worst: (a, b) => a.rank - b.rank,
  slowest: (a, b) => (b.seconds ?? 0) - (a.seconds ?? 0),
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

// The cases that hold every word, each with those of its results that pass every filter.
function findCases({ search, filters }) {
  const words = plainForm(search).split(/\s+/).filter(Boolean);
  const wanted = new Map([...(report.mainSide ? [["side", report.mainSide]] : []), ...filters]);
  const tags = [...wanted].map(([group, name]) => report.tags.indexOf(`${group}=${name}`));
  const passesFilters = (result) => tags.every((tag) => result.tags.includes(tag));
  return report.cases
    .map((item) => ({ item, results: item.results.filter(passesFilters) }))
    .filter(({ item, results }) => results.length && words.every((word) => searchText(item).includes(word)));
}

function countInView(found, view) {
  return found.filter(({ item, results }) => results.some((result) => VIEWS.get(view)(result, item))).length;
}

// The rows of one view, in order. Each has its case, and the result that earned it its place.
function rowsInView(found, { show, order }) {
  const [holds, compare] = [VIEWS.get(show), ORDERS.get(order)];
  return found
    .map(({ item, results }) => ({ item, result: results.filter((each) => holds(each, item)).sort(compare)[0] }))
    .filter((row) => row.result)
    .sort((a, b) => compare(a.result, b.result));
}
