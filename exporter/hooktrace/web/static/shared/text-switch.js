// The one switch that hides all text, for sharing a screen. It holds in every tab, and across reloads.

import { find, set } from "./dom.js";

const KEY = "hooktrace-hide-text";
let isHidden = stored();

function stored() {
  try {
    return localStorage.getItem(KEY) === "1";
  } catch {
    return false;
  }
}

/** For a request's query. While text is hidden, the daemon does not send it. */
export const textQuery = () => (isHidden ? { reveal: "", conceal: "1" } : { reveal: "1" });

export const isTextHidden = () => isHidden;

export function startTextSwitch(onChange) {
  const button = find("#hide-text");
  const turn = (hidden) => {
    if (hidden === isHidden) return;
    isHidden = hidden;
    set(button, { "aria-pressed": String(isHidden) });
    onChange();
  };
  const onclick = () => {
    turn(!isHidden);
    try {
      localStorage.setItem(KEY, isHidden ? "1" : "");
    } catch {
      // Where storage is turned off, the choice lasts until a reload.
    }
  };
  set(button, { "aria-pressed": String(isHidden), onclick });
  window.addEventListener("storage", (event) => event.key === KEY && turn(stored()));
}
