// The token that `hooktrace ui` puts after the #. Storage belongs to one port; a cookie would go to all of them.

const KEY = "hooktrace-token";
let given = "";

/** Whether this origin was made for the token. On any other, an earlier holder of the port may have a page open. */
export const isOwnOrigin = location.hostname.endsWith(".localhost");
// Every page of an origin can read its local storage. Session storage belongs to one tab.
const storage = () => (isOwnOrigin ? localStorage : sessionStorage);

/** Moves a token out of the address bar, and so out of bookmarks and screenshots. Says whether there was one. */
export function takeToken() {
  if (!location.hash.startsWith("#token=")) return false;
  given = location.hash.slice("#token=".length);
  history.replaceState(null, "", "#/live");
  return true;
}

/** Only once the daemon has accepted it, so that a bad link does not replace a good token. */
export function keepToken() {
  try {
    if (given) storage().setItem(KEY, given);
    given = "";
  } catch {
    // Where storage is turned off, the token lasts until a reload.
  }
}

export function token() {
  try {
    return given || (storage().getItem(KEY) ?? "");
  } catch {
    return "";
  }
}
