// Keeps a page's results current without taking the reader's place away.

import { changeDetector } from "./dom.js";
import { onFeed } from "./feed.js";
import { recall } from "./route.js";

/** Calls `reload` after the store has changed, with at least `pause()` milliseconds between two calls. */
export function onStoreChange(signal, pause, reload) {
  const hasChanged = changeDetector();
  let [isStale, isFirst, loadedAt] = [false, true, performance.now()];
  onFeed(({ revision, open }) => {
    isStale ||= hasChanged([revision, open.map((one) => [one.session_id, one.activity.state])]) && !isFirst;
    isFirst = false;
    if (isStale && !document.hidden && performance.now() - loadedAt >= pause()) {
      [isStale, loadedAt] = [false, performance.now()];
      reload();
    }
  }, signal);
}

/** Returns a function that draws data into `container` if it is new, and keeps the focus and the opened lists. */
export function keepingPlace(container, draw) {
  const hasChanged = changeDetector();
  const controls = () => [...container.querySelectorAll("a, button, input")];
  const lists = () => [...container.querySelectorAll("button.more")];
  let isFirst = true;
  return (data, isRefresh) => {
    if (!hasChanged(data) && isRefresh) return;
    const [focused, opened] = [controls().indexOf(document.activeElement), lists().map((one) => one.ariaExpanded)];
    draw(data);
    if (isRefresh) {
      for (const [index, button] of lists().entries()) if (opened[index] === "true") button.click();
      controls()[focused]?.focus({ preventScroll: true });
    }
    if (isFirst) window.scrollTo(0, recall("scroll") ?? 0);
    isFirst = false;
  };
}
