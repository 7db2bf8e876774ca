// Pasted text, with its words, tags and entities.

import { say } from "./language.js";
import { $, ask, element, setStatus } from "./shared.js";

let request = null;
let timer = null;

async function analyse() {
  request?.abort();
  request = new AbortController();
  const options = { method: "POST", body: JSON.stringify({ text: $("text").value }), signal: request.signal };
  try {
    show(...await Promise.all([ask("tag", options), ask("entities", options)]));
    setStatus("writing", "");
  } catch (error) {
    if (error.name !== "AbortError") setStatus("writing", error.message, true);
  }
}

function show({ words }, { entities }) {
  $("tokens").replaceChildren();
  for (const [word, tag] of words) {
    if (word.trim()) $("tokens").append(element("span", "token", word, element("small", "", tag)));
  }
  $("entities").replaceChildren();
  for (const { text, type } of entities) {
    $("entities").append(element("span", `entity ${type}`, text, say(element("small", ""), type)));
  }
}

$("text").oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(analyse, 200);
};
