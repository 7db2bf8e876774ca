// What the three panels share. Text from the user or the server is never parsed as HTML.

import { say } from "./language.js";

const DOUBTFUL_BELOW = 0.6;

export const $ = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function wordElement(word) {
  const made = element("span", word.confidence < DOUBTFUL_BELOW ? "doubtful" : "", word.text);
  made.title = `${Math.round(100 * word.confidence)}%`;
  return made;
}

export function setStatus(section, phrase, failed = false) {
  say($(section).querySelector(".status"), phrase).classList.toggle("failed", failed);
}

/** The server's JSON reply. An Error's message is a phrase, or the server's own explanation. */
export async function ask(path, options = {}) {
  const headers = { Authorization: `Bearer ${$("token").value}` };
  const response = await fetch(path, { headers, ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("unreachable");
  });
  if (response.status === 401) {
    $("token-row").hidden = false;
    throw new Error("needsToken");
  }
  if (!response.ok) {
    const reply = await response.json().catch(() => null);
    throw new Error(reply?.error?.message ?? response.statusText);
  }
  return response.json();
}
