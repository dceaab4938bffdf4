// The table and the token. They come in the address's fragment, or from the page that embeds this one.

const SAVED = `polish-bank pass for ${location.pathname}`;

/** @type {(token: string) => void} */
let onToken = () => {};

/** The token is taken out of the address, so that it is neither copied with a link nor kept in the history. */
export function takePass() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const table = fragment.get("table") ?? "";
  const given = fragment.get("token");
  fragment.delete("token");
  history.replaceState(null, "", `${location.pathname}#${fragment}`);
  return { table, token: given ? remember(table, given) : recall(table) };
}

/**
 * For a reload. A frame may be denied any storage.
 * @type {(table: string, token: string) => string}
 */
function remember(table, token) {
  try {
    sessionStorage.setItem(`${SAVED} ${table}`, token);
  } catch {
    // Then a reload needs the link again.
  }
  return token;
}

/** @param {string} table */
function recall(table) {
  try {
    return sessionStorage.getItem(`${SAVED} ${table}`) ?? "";
  } catch {
    return "";
  }
}

/**
 * A new token comes as a message from the embedding page, or in a new fragment.
 * @param {string} table
 * @returns {Promise<string>}
 */
export function awaitToken(table) {
  if (parent !== window) parent.postMessage({ type: "polish-bank:token-needed", table }, "*");
  return new Promise((resolve) => (onToken = resolve));
}

/**
 * @param {string} table
 * @param {() => boolean} isWaiting for a token
 */
export function listenForTokens(table, isWaiting) {
  addEventListener("message", ({ source, data }) => {
    if (source === parent && data?.type === "polish-bank:token") onToken(remember(table, String(data.token)));
  });
  addEventListener("hashchange", () => {
    const pass = takePass();
    if (pass.table === table && isWaiting()) onToken(pass.token);
    else location.reload();
  });
}
