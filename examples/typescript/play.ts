// Play one bank through to its handover with generated types, and check the last receipt.
//
//   npm install && npm run generate && npm start -- http://127.0.0.1:8000 KEY

import { createLocalJWKSet, jwtVerify } from "jose";
import createClient from "openapi-fetch";
import type { paths } from "./generated/api.js";

const [baseUrl, key] = process.argv.slice(2);
const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });

async function accepted<T>(sent: Promise<{ data?: T; error?: unknown }>): Promise<T> {
  const { data, error } = await sent;
  if (!data) throw new Error(`Not accepted: ${JSON.stringify(error)}`);
  return data;
}

const { table } = await accepted(api.POST("/v1/tables", { body: { rules: { deposit: 100, unit: "example" } } }));
const once = () => ({ path: { table_id: table.id }, header: { "Idempotency-Key": crypto.randomUUID() } });

await accepted(api.POST("/v1/tables/{table_id}/join", { params: once(), body: { player: "ada", chips: 100 } }));
await accepted(api.POST("/v1/tables/{table_id}/join", { params: once(), body: { player: "bo", chips: 10_000 } }));
let answer = await accepted(api.POST("/v1/tables/{table_id}/open-bank", { params: once(), body: { player: "ada" } }));

while (answer.table.banker === "ada") {
  const started = await accepted(api.POST("/v1/tables/{table_id}/start-round", { params: once(), body: { player: "ada" } }));
  const { round, actions } = started.table;
  const amount = actions.find((action) => action.command === "place_bet")!.max!;
  await accepted(api.POST("/v1/tables/{table_id}/place-bet", { params: once(), body: { player: "bo", round, amount } }));
  const cut = { player: "bo", round, position: 17, entropy: crypto.randomUUID() };
  answer = await accepted(api.POST("/v1/tables/{table_id}/cut", { params: once(), body: cut }));
  for (const { event } of answer.events) {
    if (event.type === "round_settled") console.log(`Round ${round}: bo bet ${amount}, and the ${event.winner} won.`);
    if (event.type === "bank_handed_over") console.log(`Handover (${event.reason}): ${event.old_banker} takes ${event.paid_out}.`);
  }
}

const keys = createLocalJWKSet(await accepted(api.GET("/.well-known/jwks.json")));
const { payload } = await jwtVerify(answer.receipt, keys, { algorithms: ["EdDSA"] });
const last = answer.events.at(-1)!;
if (payload.table_id !== table.id || payload.version !== last.version || payload.hash !== last.hash) {
  throw new Error("The receipt is for another record.");
}
console.log(`The receipt for version ${last.version} is good.`);
