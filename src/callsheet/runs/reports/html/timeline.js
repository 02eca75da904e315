// The timeline of a live call.
// A piece is placed by its start and end in seconds, which the style sheet turns into a position.

const ROWS = {
  caller: { name: "Caller", kinds: ["caller"] },
  gaps: { name: "Timing", kinds: ["gap", "overlap", "hang-up"] },
  assistant: { name: "Assistant", kinds: ["assistant"] },
  calls: { name: "Tools", kinds: ["tool"] },
};
const MARK_NAMES = {
  caller: "Caller", assistant: "Assistant", tool: "Tool call", gap: "Silence", overlap: "Both speak",
  "hang-up": "Assistant", fault: "Fault",
};
const LEAD_IN_SECONDS = 1; // A fault is played from this long before it.

function timeline(call) {
  const audio = typeof call.audio === "number" ? player(call.audio, "The call, with the caller on the left") : null;
  const playFrom = audio && ((seconds) => {
    audio.currentTime = Math.max(seconds, 0);
    audio.play().catch(() => {}); // It is refused if the user pauses first.
  });
  const rows = Object.entries(ROWS)
    .map(([id, { name, kinds }]) => ({ id, name, marks: call.marks.filter((mark) => kinds.includes(mark.kind)) }))
    .filter((row) => row.id !== "calls" || row.marks.length);
  const track = element("div", "call-track",
    call.marks.filter((mark) => mark.kind === "overlap").map((mark) => placed(element("div", "band overlap"), mark)),
    call.fault && placed(element("div", "band at-fault", element("b", "", `✕ ${call.fault.label}`)), call.fault),
    rows.map((row) => timelineRow(row, call, playFrom)),
    element("div", "row ruler", call.ticks.map((start) => placed(element("span", "", `${start} s`), { start }))));
  track.style.setProperty("--seconds", call.seconds);

  const view = element("div", "call-view", track);
  view.tabIndex = 0;
  view.setAttribute("role", "group");
  view.setAttribute("aria-label", `Timeline of the call, ${call.seconds.toFixed(1)} seconds`);
  if (call.fault) requestAnimationFrame(() => reveal(track.querySelector(".at-fault"), view));
  if (audio) followPlayback(audio, view, call.seconds, playFrom);

  return element("div", "call",
    element("div", "call-names", rows.map((row) => element("span", `row ${row.id}`, row.name))),
    view,
    element("div", "call-controls",
      audio ?? element("span", "note", call.audio ?? "No recording was kept. --save-audio keeps every call."),
      audio && call.fault && button("plain", () => playFrom(call.fault.start - LEAD_IN_SECONDS), "Play the fault")));
}

function placed(node, { start, end = start }) {
  node.classList.add("placed");
  node.style.setProperty("--start", start);
  node.style.setProperty("--end", end);
  return node;
}

function timelineRow({ id, marks }, call, playFrom) {
  const isLane = id === "caller" || id === "assistant";
  return element("div", `row ${id}`,
    isLane && waveform(call, id),
    marks.map((mark, index) => timelineMark(mark, marks[index + 1]?.start ?? call.seconds, playFrom)));
}

// A label may use the room up to the next mark in its row, and is cut there.
function timelineMark(mark, roomEnd, playFrom) {
  const parts = [element("i", "extent"), element("bdi", "", mark.label)];
  const className = `mark ${mark.kind}`;
  const node = playFrom ? button(className, () => playFrom(mark.start), parts) : element("span", className, parts);
  node.title = `${MARK_NAMES[mark.kind]} at ${mark.start.toFixed(1)} s: ${mark.label}`;
  if (playFrom) node.setAttribute("aria-label", node.title);
  node.style.setProperty("--room-end", roomEnd);
  return placed(node, mark);
}

// One upright stroke for each level. The square root keeps quiet speech visible.
function waveform(call, speaker) {
  const strokes = call.waves.flatMap((wave) => [...atob(wave[speaker])].map((byte, index) => {
    const moment = wave.start + (index + 0.5) * call.levelSeconds;
    const height = Math.max(Math.sqrt(byte.charCodeAt(0) / 255), 0.02);
    return `M${moment.toFixed(3)} ${-height.toFixed(2)}V${height.toFixed(2)}`;
  }));
  const svg = svgElement("svg", {
    class: "wave", viewBox: `0 -1 ${call.seconds} 2`, preserveAspectRatio: "none", "aria-hidden": true,
  });
  svg.append(svgElement("path", { d: strokes.join(""), "stroke-width": 0.8 * call.levelSeconds }));
  return svg;
}

// Moves a line along with the sound. A click on the timeline plays from there, and Space plays or pauses.
function followPlayback(audio, view, seconds, playFrom) {
  const track = view.firstChild;
  const playhead = track.appendChild(placed(element("div", "playhead"), { start: 0 }));
  const draw = () => {
    placed(playhead, { start: audio.currentTime });
    reveal(playhead, view);
  };
  const animate = () => {
    draw();
    if (!audio.paused) requestAnimationFrame(animate);
  };
  audio.addEventListener("seeking", draw);
  audio.addEventListener("play", animate);
  track.addEventListener("click", (event) => {
    const box = track.getBoundingClientRect();
    if (!event.target.closest("button")) playFrom((seconds * (event.clientX - box.left)) / box.width);
  });
  view.addEventListener("keydown", (event) => {
    if (event.key !== " " || event.target !== view) return;
    event.preventDefault();
    if (audio.paused) playFrom(audio.ended ? 0 : audio.currentTime);
    else audio.pause();
  });
}

// Scrolls the timeline, and never the page, if `node` begins out of sight or at its far edge.
function reveal(node, view) {
  const share = (node.offsetLeft - view.scrollLeft) / view.clientWidth;
  if (share < 0 || share > 0.8) view.scrollLeft = node.offsetLeft - 0.25 * view.clientWidth;
}
