// Keeps what the reader chose in the address, after the "#", so that a link, a reload and Back restore it.
// Anyone can write an address, so what it holds is only ever compared with the cases, or shown as text.

const DEFAULTS = { show: "All", search: "", order: "worst" };
const FILTER_GROUPS = ["side", "lead", "layer", "cell", "tool", "category", "suite"];

// `filters` has a name for each group that is on. `open` has the links of the open cases, the latest last.
function choiceInAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const groups = FILTER_GROUPS.filter((group) => fields.has(group));
  return {
    show: fields.get("show") ?? DEFAULTS.show,
    search: fields.get("search") ?? DEFAULTS.search,
    order: fields.get("order") ?? DEFAULTS.order,
    filters: new Map(groups.map((group) => [group, fields.get(group)])),
    open: new Set(fields.getAll("case")),
  };
}

function addressOf(choice) {
  const changed = Object.keys(DEFAULTS).filter((name) => choice[name] !== DEFAULTS[name]);
  const address = new URL(location.href);
  address.hash = new URLSearchParams([
    ...changed.map((name) => [name, choice[name]]),
    ...choice.filters,
    ...[...choice.open].map((link) => ["case", link]),
  ]).toString();
  return address.href;
}

// Each change is a step that Back undoes. A search that is typed letter by letter is one step.
function saveInAddress(choice, { isTyping = false } = {}) {
  if (isTyping && history.state?.isTyping) history.replaceState({ isTyping }, "", addressOf(choice));
  else history.pushState({ isTyping }, "", addressOf(choice));
}
