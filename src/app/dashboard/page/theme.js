// The theme follows the system until the user picks one.
import { byId, memory } from "./dom.js";

export function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  let choice = memory.get("theme") ?? "";
  const systemTheme = () => (system.matches ? "dark" : "light");
  const other = () => ((choice || systemTheme()) === "dark" ? "light" : "dark");
  const apply = () => {
    document.documentElement.dataset.theme = choice;
    byId("theme").textContent = other() === "dark" ? "Dark" : "Light";
    byId("theme").ariaLabel = `Switch to the ${other()} theme`;
  };
  byId("theme").addEventListener("click", () => {
    // Going back to the system's theme means following it again.
    choice = other() === systemTheme() ? "" : other();
    memory.set("theme", choice);
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
