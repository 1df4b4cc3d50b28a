// Leaves a note for an open session, and lists the notes that are still pending.

import { post } from "../shared/daemon.js";
import { changeDetector, h, set, setText, show } from "../shared/dom.js";
import { onFeed } from "../shared/feed.js";
import { nameOf } from "./names.js";

function pendingNote({ text }, session) {
  const isAtRest = ["idle", "blocked"].includes(session.activity.state);
  const when = isAtRest ? "with its next prompt" : "at its next tool result, or when it stops";
  const state = h("span.pill", { "data-tone": "wait" }, "Pending");
  return h("li", state, h("span.soft", `${nameOf(session)} gets it ${when}.`), text && h("p", text));
}

export function notesSection(signal) {
  const target = h("select", { "aria-label": "Session for the note", required: true });
  const text = h("input", { type: "text", placeholder: "A note for the session", "aria-label": "Note", required: true });
  const send = h("button", "Leave note");
  const [problem, list] = [h("p.bad", { role: "status" }), h("ul.notes")];
  const onsubmit = async (event) => {
    event.preventDefault();
    set(send, { disabled: true });
    setText(problem, await post("note", { session_id: target.value, text: text.value }));
    if (!problem.textContent) text.value = "";
    set(send, { disabled: false });
  };
  const form = h("form.note-form", { onsubmit }, target, text, send);
  const section = h("section", { "aria-label": "Notes", hidden: true }, h("h2", "Notes"), form, problem, list);
  const [sessionsChanged, notesChanged] = [changeDetector(), changeDetector()];

  onFeed(({ answering, open }) => {
    section.hidden = !(answering && open.length);
    const sessions = answering ? [...open].sort((a, b) => a.start - b.start) : [];
    if (sessionsChanged(sessions.map(nameOf))) {
      // A note that is being written must not go to another session because its own has ended.
      const chosen = target.value || (sessions.length === 1 && !text.value ? sessions[0].session_id : "");
      const options = sessions.map((session) => h("option", { value: session.session_id }, nameOf(session)));
      show(target, h("option", { value: "" }, "Choose a session"), options);
      target.value = sessions.some((session) => session.session_id === chosen) ? chosen : "";
    }
    const notes = sessions.flatMap((session) =>
      answering.notes.filter((note) => note.session_id === session.session_id).map((note) => pendingNote(note, session)),
    );
    if (notesChanged(notes.map((note) => note.textContent))) show(list, notes);
  }, signal);
  return section;
}
