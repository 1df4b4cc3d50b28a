// The open sessions, followed on every page for the sake of the count in the tab's title.

import { get, poll } from "./daemon.js";

export const LIVE_MS = 300;
const updates = new EventTarget();
let latest = null;
let clockOffset = 0;

/** The daemon's time, which over a forwarded port need not be the browser's. */
export const now = () => Date.now() + clockOffset;

export function forgetFeed() {
  latest = null;
}

export function startFeed(signal) {
  forgetFeed();
  const publish = (data) => {
    latest = data;
    updates.dispatchEvent(new Event("update"));
  };
  const refresh = async () => {
    const data = await get("live", {}, signal);
    // Smaller differences are the request's own delay, and would make timers stutter.
    if (Math.abs(data.now - now()) > 1000) clockOffset = data.now - Date.now();
    publish(data);
  };
  poll(signal, () => LIVE_MS, refresh, (error) => publish({ open: [], recent: [], error }));
}

export function onFeed(listener, signal) {
  updates.addEventListener("update", () => listener(latest), { signal });
  if (latest) listener(latest);
}
