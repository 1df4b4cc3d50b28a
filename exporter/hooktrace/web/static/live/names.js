// Tells apart the sessions of one project, where an answer or a note must go to the right one.

import { projectOf } from "../shared/session-table.js";

export const nameOf = (session) =>
  [projectOf(session), session.session_id.slice(0, 8), session.title].filter(Boolean).join(" · ");
