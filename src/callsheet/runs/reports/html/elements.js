"use strict";
// Builds the page's elements. All text goes in as text nodes: the page's policy forbids HTML from strings.

const COPIED_MILLISECONDS = 2000;

const byId = (id) => document.getElementById(id);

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

// What is inside is built when it is first open.
function folded(className, summary, build, isOpen = false) {
  const node = element("details", className, summary, isOpen && build());
  node.open = isOpen;
  if (!isOpen) node.addEventListener("toggle", () => node.append(build()), { once: true });
  return node;
}

// A page served over plain HTTP has no clipboard, so the text is then offered in a box.
function copyButton(label, textToCopy) {
  const node = button("plain copy", async () => {
    const text = textToCopy();
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      prompt("Copy this:", text);
      return;
    }
    node.textContent = "Copied";
    setTimeout(() => { node.textContent = label; }, COPIED_MILLISECONDS);
  }, label);
  return node;
}

function player(index, label) {
  const node = element("audio");
  node.controls = true;
  node.src = `data:audio/wav;base64,${byId(`clip-${index}`).textContent}`;
  node.setAttribute("aria-label", label);
  return node;
}
