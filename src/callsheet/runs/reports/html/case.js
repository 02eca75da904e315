// One case: its row in the list, and what the row shows when it is open.

const OUTCOMES = {
  fail: "Failed", error: "Error", skip: "Skipped", pass: "Passed", pending: "Not run", absent: "Not in this run",
};
const SPEAKERS = {
  user: "User", said: "Said", heard: "Heard", reply: "Assistant", asks: "Assistant asks", thinks: "Reasoning",
  call: "Tool call", result: "Tool result", error: "Tool error", outage: "Outage", state: "State", judge: "Judge",
  waits: "User waits", keys: "User presses", "cut-in": "User cuts in", greets: "Assistant greets", hangup: "Hang-up",
};

function icon(outcome) {
  const svg = svgElement("svg", { class: `icon ${outcome}`, role: "img", "aria-label": OUTCOMES[outcome] });
  svg.append(svgElement("use", { href: `#icon-${outcome}` }));
  return svg;
}

// `result` is the one that the row speaks for. See `rowsInView`.
function caseRow(item, result, { isOpen, linkTo }) {
  const hasSides = Boolean(result.side);
  const why = result.why && (hasSides ? `${result.side}: ${result.why}` : result.why);
  const summary = element("summary", "",
    icon(result.outcome),
    element("span", "what", element("span", "title", item.title), why && element("span", "why", why)),
    element("span", "badges", item.label && element("span", "badge", item.label), badges(result)),
    hasSides ? element("span", "outcomes", item.results.map(sideOutcome)) : element("span", "time", result.time));
  const body = () => element("div", "body",
    hasSides ? element("div", "results", item.results.map(sideColumn)) : evidence(result),
    element("div", "share", copyButton("Copy link to this case", linkTo)));
  return folded(`case ${result.outcome}${hasSides ? " compared" : ""}`, summary, body, isOpen);
}

function badges({ flags = [], layer, outcome }) {
  const shown = flags.filter((flag) => flag !== "warning" || outcome === "pass");
  return [
    ...shown.map((flag) => element("span", "badge error", flag)),
    layer && element("span", `badge ${outcome}`, layer),
  ];
}

function sideOutcome({ side, outcome, attempts }) {
  const node = element("span", "outcome", icon(outcome), element("bdi", "", side), attempts && element("b", "", attempts));
  node.title = `${side}: ${OUTCOMES[outcome]}`;
  return node;
}

function sideColumn(result) {
  const state = [OUTCOMES[result.outcome], result.time].filter(Boolean).join(" · ");
  return element("section", "result",
    element("h3", "", icon(result.outcome), element("bdi", "", result.side), element("span", "note", state), badges(result)),
    result.outcome === "skip" && element("p", "note", result.why),
    evidence(result));
}

function evidence(result) {
  const [first, ...others] = result.talks ?? [];
  return [
    first?.title && element("p", "label", first.title),
    first && conversation(first),
    ...(result.findings ?? []).map(finding),
    ...others.map((talk) => folded("rest", element("summary", "", talk.title), () => conversation(talk))),
    result.log && log(result.log),
    result.facts && element("dl", "facts", result.facts.flatMap(([name, value]) => fact(name, value))),
    result.rerun && element("div", "command", element("code", "", result.rerun), copyButton("Copy", () => result.rerun)),
  ];
}

function fact(name, value) {
  return [element("dt", "", name), element("dd", "", value)];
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

function finding({ tone, source, message, expected, actual, hint }) {
  const value = (name, text) => fact(name, element("code", "", text));
  return element("div", `finding ${tone}`,
    element("p", "message", tone === "warning" && "Warning: ", message),
    expected && actual && element("dl", "facts", value("Expected", expected), value("Got", actual)),
    hint && element("p", "", `Hint: ${hint}`),
    element("p", "note", source));
}

function log(text) {
  const node = element("pre", "log", text);
  node.tabIndex = 0;
  return node;
}
