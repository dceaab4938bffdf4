// Swagger UI, with a check of the key, repairs for screen readers, and two changes to what "Execute" sends and shows.

/** @typedef {{ url: string, headers: Record<string, string>, userFetch?: typeof fetch }} SwaggerRequest */

const EXAMPLE_KEY = "00000000-0000-4000-8000-000000000000"; // as in the spec
const LISTEN_SECONDS = 3;

/**
 * The example idempotency key becomes a new one each time. Otherwise a second command would be taken for a retry.
 * @param {SwaggerRequest} request
 */
function prepare(request) {
  if (request.headers["Idempotency-Key"] === EXAMPLE_KEY) {
    request.headers["Idempotency-Key"] = crypto.getRandomValues(new Uint32Array(4)).join("-");
  }
  if (new URL(request.url, location.href).pathname.endsWith("/stream")) request.userFetch = listenBriefly;
  return request;
}

/**
 * A stream never ends, and Swagger UI shows nothing until a response has ended.
 * @type {typeof fetch}
 */
async function listenBriefly(url, options) {
  const response = await fetch(url, options);
  if (!response.ok || !response.body) return response;
  const closing = `\n: This page stops listening after ${LISTEN_SECONDS} seconds. The stream itself goes on.\n`;
  /** @type {TransformStream<Uint8Array, Uint8Array>} */
  const cutShort = new TransformStream({
    start(controller) {
      setTimeout(() => {
        controller.enqueue(new TextEncoder().encode(closing));
        controller.terminate();
      }, LISTEN_SECONDS * 1000);
    },
  });
  return new Response(response.body.pipeThrough(cutShort, { preventClose: true }), response);
}

/**
 * Swagger UI would say "Authorized" for any text, so the server is asked first. A key for /metrics alone gets a 403.
 * @param {(entered: object) => void} authorize
 * @param {any} system
 */
const onlyIfKnown =
  (authorize, { errActions }) =>
  async (/** @type {Record<string, { value?: string }>} */ entered) => {
    const [[authId, { value }]] = Object.entries(entered);
    const answer = await fetch("v1/key", { headers: { Authorization: `Bearer ${value?.trim()}` } }).catch(() => null);
    errActions.clear({ authId });
    if (answer?.ok || answer?.status === 403) return authorize(entered);
    const message =
      answer && answer.status !== 401 ? "The server cannot check it now." : "The server does not know it.";
    return errActions.newAuthErr({ authId, level: "error", source: "Not authorized.", message });
  };

/**
 * Swagger UI puts a link inside each operation's button, and skips a level of heading before the schemas.
 * @param {any} system
 */
const forScreenReaders = ({ React: { createElement } }) => ({
  components: { DeepLink: (/** @type {{ text: string }} */ { text }) => createElement("span", null, text) },
  wrapComponents: {
    Models: (/** @type {unknown} */ Models) => (/** @type {object} */ props) =>
      createElement("div", null, createElement("h3", { className: "unseen" }, "Types"), createElement(Models, props)),
  },
});

SwaggerUIBundle({
  plugins: [forScreenReaders, () => ({ statePlugins: { auth: { wrapActions: { authorize: onlyIfKnown } } } })],
  url: "openapi.json",
  dom_id: "#api",
  deepLinking: true,
  tryItOutEnabled: true,
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  requestInterceptor: prepare,
});

async function warnOfSandbox() {
  const { headers } = await fetch("health/live");
  document.getElementById("sandbox")?.toggleAttribute("hidden", !headers.has("Polish-Bank-Sandbox"));
}

void warnOfSandbox();
