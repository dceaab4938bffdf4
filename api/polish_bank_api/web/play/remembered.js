// Small things that outlast a reload. Where storage is blocked, even naming it throws, and the tab's history holds them.

/** @type {(storage: "localStorage" | "sessionStorage", name: string, value: string) => void} */
export function remember(storage, name, value) {
  try {
    window[storage].setItem(`polish-bank ${location.pathname} ${name}`, value);
  } catch {
    history.replaceState({ ...history.state, [name]: value }, "");
  }
}

/** @type {(storage: "localStorage" | "sessionStorage", name: string) => string} */
export function recall(storage, name) {
  try {
    return history.state?.[name] ?? window[storage].getItem(`polish-bank ${location.pathname} ${name}`) ?? "";
  } catch {
    return "";
  }
}
