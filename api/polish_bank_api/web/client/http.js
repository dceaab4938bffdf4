// Requests to the API, with a credential that may expire.

import { fresh } from "../common/bytes.js";
import { ServerTime } from "./time.js";

/** @import { Json } from "../common/values.js" */

const PATIENCE_MS = 10_000;
export const UNREACHABLE = "The server cannot be reached.";

/** A request that failed. Without a `code`, it is not known whether the server acted. */
export class Problem extends Error {
  /** @type {string | null} the operator's signature on it, if it is a refusal */
  refusal = null;

  /**
   * @param {string} detail
   * @param {number} [status]
   * @param {string} [code]
   * @param {number} [retryAfter] in seconds
   */
  constructor(detail, status = 0, code, retryAfter = 0) {
    super(detail);
    this.status = status;
    this.code = code;
    this.retryAfter = retryAfter;
  }

  /** Whether the very same request should be sent again. */
  get isPassing() {
    return !this.code || this.status >= 500 || [408, 429].includes(this.status) || this.code === "damaged_request";
  }
}

/** @param {Record<string, unknown>} params of which the empty ones are left out */
export function queryOf(params) {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}

export class Http {
  time = new ServerTime();
  /** @type {Promise<string> | undefined} */
  #renewal;

  /**
   * @param {string} address
   * @param {string} credential
   * @param {() => Promise<string>} [renew]
   */
  constructor(address, credential, renew) {
    this.address = address.replace(/\/*$/, "/");
    this.credential = credential;
    this.renew = renew;
  }

  /**
   * @param {string} path
   * @param {RequestInit & { headers?: Record<string, string> }} [options]
   * @returns {Promise<Response>}
   */
  async request(path, options = {}) {
    const { credential } = this;
    try {
      return await this.#requestOnce(path, options);
    } catch (error) {
      if (!(error instanceof Problem && error.code === "unauthorized" && this.renew)) throw error;
      if (this.credential === credential) {
        this.#renewal ??= this.renew().finally(() => (this.#renewal = undefined));
        this.credential = await this.#renewal.catch(() => Promise.reject(error));
      }
      return this.#requestOnce(path, options);
    }
  }

  /**
   * @param {string} path
   * @param {Record<string, unknown>} [params]
   * @returns {Promise<Json>}
   */
  async get(path, params = {}) {
    const query = queryOf(params);
    return jsonOf(await this.request(query ? `${path}?${query}` : path));
  }

  /**
   * A command with an idempotency key of its own. Calling the result again is a retry, which cannot act twice.
   * @param {string} path
   * @param {Json} body
   * @param {Record<string, string>} [ownHeaders] which may name the key
   * @returns {() => Promise<Json>}
   */
  command(path, body, ownHeaders = {}) {
    const headers = { "Content-Type": "application/json", "Idempotency-Key": fresh(), ...ownHeaders };
    return async () => jsonOf(await this.request(path, { method: "POST", body: JSON.stringify(body), headers }));
  }

  /**
   * @param {string} path
   * @param {RequestInit & { headers?: Record<string, string> }} options
   */
  async #requestOnce(path, options) {
    const response = await fetch(this.address + path, {
      signal: AbortSignal.timeout(PATIENCE_MS),
      ...options,
      headers: { Authorization: `Bearer ${this.credential}`, ...options.headers },
    }).catch(() => Promise.reject(new Problem(UNREACHABLE)));
    this.time.note("answer", response.headers.get("Date"));
    if (response.ok) return response;
    // A proxy's own error says nothing about an earlier try, so only the API's problems have a code.
    const isOurs = response.headers.get("Content-Type")?.startsWith("application/problem+json");
    const problem = isOurs ? await jsonOf(response) : {};
    const detail = problem.detail ?? `The server answered ${response.status}.`;
    const failure = new Problem(detail, response.status, problem.code, Number(response.headers.get("Retry-After")));
    throw Object.assign(failure, { refusal: typeof problem.refusal === "string" ? problem.refusal : null });
  }
}

/** @type {(response: Response) => Promise<Json>} */
const jsonOf = (response) => response.json().catch(() => Promise.reject(new Problem("The answer was cut off.")));
