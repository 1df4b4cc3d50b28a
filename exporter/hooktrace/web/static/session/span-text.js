// A span's prompt, input, result or diff, and the button that copies the command to resume its session.

import { h, setText, withCode } from "../shared/dom.js";

const DIFF_TONES = { "+": "ok", "-": "error", "@": "agent" };
const COPIED_MS = 2000;

function content({ text, form }) {
  if (form === "note") return h("p.soft", withCode(text));
  if (!text) return h("p.soft", "Empty");
  const lines = () => text.split("\n").map((line) => h("span.diff-line", { "data-tone": DIFF_TONES[line[0]] }, line));
  return h("pre.span-text", { "data-form": form, tabindex: "0" }, form === "diff" ? lines() : text);
}

export const textSections = (sections = []) =>
  sections.map((section) => h("section", h("h3", section.title), content(section)));

/** `command` gives the text to copy at the time of the click. */
export function resumeButton(command) {
  const label = "Copy resume command";
  const onclick = async () => {
    try {
      await navigator.clipboard.writeText(command());
      setText(button, "Copied");
    } catch {
      setText(button, "Not copied: use hooktrace resume");
    }
    setTimeout(() => setText(button, label), COPIED_MS);
  };
  const button = h("button.resume", { onclick, "aria-live": "polite" }, label);
  return button;
}
