// A session's state in words.

import { h } from "./dom.js";
import { counted } from "./format.js";
import { pill } from "./widgets.js";

const STATES = {
  waiting: ["wait", "Needs you"],
  retrying: ["error", "Retrying"],
  tool: ["tool", "Tool"],
  model: ["model", "Model"],
  idle: ["quiet", "Idle"],
};

export const toneOf = (activity) => STATES[activity.state][0];

export function statePill({ activity, outcome, failed_turns }) {
  if (activity) return pill(...STATES[activity.state]);
  if (outcome === "open") return pill("quiet", "Open");
  if (outcome === "orphaned") return pill("error", "Orphaned");
  return failed_turns ? pill("error", counted(failed_turns, "failed turn")) : pill("ok", "Ended");
}

export function doing({ state, detail, reason }) {
  // An excluded tool has no name.
  const name = detail ? h("b", detail) : "a tool";
  if (state === "waiting") {
    return reason === "question" ? ["Waiting for your answer to ", name] : ["Waiting for permission to run ", name];
  }
  if (state === "tool") return ["Running ", name];
  if (state === "retrying") return "Retrying a request that the API refused";
  if (state === "idle") return "Ready for a prompt";
  if (detail === "prompt") return "Reading your prompt";
  if (detail === "compaction") return "Compacting the context";
  return detail ? ["Subagent ", name, " is working"] : "Thinking";
}
