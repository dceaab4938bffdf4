// Prints what an ordinary EventSource gets from a stream, one line each: node follow.js URL KEY

import { EventSource } from "eventsource";

const [url, key] = process.argv.slice(2);
const source = new EventSource(url, {
  fetch: (input, init) => fetch(input, { ...init, headers: { ...init.headers, Authorization: `Bearer ${key}` } }),
});
source.addEventListener("open", () => console.log('"open"'));
source.addEventListener("message", ({ data }) => console.log(data));
