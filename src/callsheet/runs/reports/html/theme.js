"use strict";
// The light and dark switch. It runs in the page's head, so that the stored choice holds from the first paint.

const THEME_KEY = "callsheet-theme";
const root = document.documentElement;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

// A browser may refuse storage, as in a CI system's sandbox. The choice then lasts until the page is closed.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function setUpThemeSwitch() {
  const toggle = document.getElementById("theme");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark.matches);
  const label = () => { toggle.textContent = isDark() ? "Light" : "Dark"; };
  toggle.addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    withStorage((storage) => storage.setItem(THEME_KEY, root.dataset.theme));
    label();
  });
  systemIsDark.addEventListener("change", label);
  label();
}

root.dataset.theme = withStorage((storage) => storage.getItem(THEME_KEY)) ?? "";
document.addEventListener("DOMContentLoaded", setUpThemeSwitch);
