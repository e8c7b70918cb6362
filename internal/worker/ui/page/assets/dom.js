// What the pages' scripts share.

/**
 * Finds an element that the page must have.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, type, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof type)) {
    throw new Error(`${selector} is not a ${type.name}`);
  }
  return element;
}

/** The server answered, and said no. Any other failure of a request means that it was not reached. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Is fetch, but throws a Refusal unless the answer is a success.
 * @param {string} url
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
export async function request(url, options) {
  // The page's own address may hold a user and a password, which fetch refuses.
  const response = await fetch(new URL(url, location.origin + location.pathname), options);
  if (response.ok) {
    return response;
  }
  /** @type {{message?: string} | null} */
  const body = await response.json().catch(() => null);
  throw new Refusal(response.status, body?.message ?? `The server answered with status ${response.status}.`);
}

/**
 * Fetches a part of a page, which the server has rendered and escaped.
 * @param {string} url
 * @param {RequestInit} [options]
 * @returns {Promise<DocumentFragment>}
 */
export async function requestPart(url, options) {
  const template = document.createElement("template");
  template.innerHTML = await (await request(url, options)).text();
  return template.content;
}
