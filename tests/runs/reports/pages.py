"""Reads the HTML report as a browser shows it."""

CONTRASTS = """() => {
  const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const rgba = (colour) => {
    pen.clearRect(0, 0, 1, 1);
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data].map((part) => part / 255);
  };
  const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (node) => {
    const colour = rgba(getComputedStyle(node).backgroundColor);
    return colour[3] ? colour : behind(node.parentElement);
  };
  const texts = [...document.querySelectorAll("main *")].filter((node) => node.firstChild?.data?.trim());
  return texts.map((node) => {
    const ratio = light(rgba(getComputedStyle(node).color)) / light(behind(node));
    return Math.max(ratio, 1 / ratio);
  });
}"""


def titles(page):
    return page.locator(".case .title").all_text_contents()


def open_all(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    page.locator(".case:last-child .body").wait_for()


def focused(page):
    return page.evaluate("document.activeElement.textContent")


def opened(page):
    return page.locator(".case[open] .title").all_text_contents()


def view(page):
    return page.get_attribute("#views [aria-pressed=true]", "value")
