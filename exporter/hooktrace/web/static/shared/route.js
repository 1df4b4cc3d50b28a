// The address after the #: `#/page?name=value`. It holds all that a reload or the Back button must restore.

// Back changes the address a moment before the page. In between, the old page must not write over the new address.
let shownAt = "";

function replace(state, address) {
  if (location.hash !== shownAt) return;
  history.replaceState(state, "", address);
  shownAt = location.hash;
}

/** The route of the address, whose page is about to be drawn. */
export function enterRoute() {
  shownAt = location.hash;
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/) ?? [];
  return { page: page || "live", query: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(page, query = {}) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${page}${text && "?"}${text}`;
}

export const sessionLink = (id) => link("session", { id });

/** Notes a page's new state without opening it anew. */
export function remember(page, query) {
  replace(history.state, link(page, query));
}

/** For what a reload or the Back button restores but a bookmark need not, such as the scroll position. */
export function keep(name, value) {
  replace({ ...history.state, [name]: value });
}

export const recall = (name) => history.state?.[name];
