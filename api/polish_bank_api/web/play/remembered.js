// Small things that outlast a reload, where the browser allows that. Even naming a blocked storage throws.

/** @type {(storage: "localStorage" | "sessionStorage", name: string, value: string) => void} */
export function remember(storage, name, value) {
  try {
    window[storage].setItem(`polish-bank ${location.pathname} ${name}`, value);
  } catch {
    // It is forgotten at a reload.
  }
}

/** @type {(storage: "localStorage" | "sessionStorage", name: string) => string} */
export function recall(storage, name) {
  try {
    return window[storage].getItem(`polish-bank ${location.pathname} ${name}`) ?? "";
  } catch {
    return "";
  }
}
