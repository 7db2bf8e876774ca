// A file, sent to /transcribe and then played with its words highlighted.

import { $, ask, element, setStatus, wordElement } from "./shared.js";

const player = $("player");
let words = []; // {start, end, element}, in order of time
let playing = null;
let request = null;

async function open(file) {
  request?.abort();
  request = new AbortController();
  player.pause();
  $("file-name").textContent = file.name;
  $("file-result").hidden = true;
  setStatus("recording", "working");
  const body = new FormData();
  body.append("file", file);
  try {
    show(file, await ask("transcribe", { method: "POST", body, signal: request.signal }));
  } catch (error) {
    if (error.name !== "AbortError") setStatus("recording", error.message, true);
  }
}

function show(file, result) {
  words = [];
  playing = null;
  $("file-words").replaceChildren();
  for (const segment of result.segments) {
    const line = element("div", "");
    for (const word of segment.words) {
      const shown = wordElement(word);
      shown.onclick = () => {
        player.currentTime = word.start;
        player.play().catch(() => {});
      };
      words.push({ start: word.start, end: word.end, element: shown });
      line.append(shown, word.mark ?? "");
    }
    $("file-words").append(line);
  }
  const text = result.segments.map((segment) => `${segment.text}\n`).join("");
  for (const [extension, content] of Object.entries({ srt: result.srt, vtt: result.vtt, txt: text })) {
    const link = $(`save-${extension}`);
    URL.revokeObjectURL(link.href);
    link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    link.download = `${file.name.replace(/\.[^.]*$/, "")}.${extension}`;
  }
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(file);
  $("file-result").hidden = false;
  setStatus("recording", words.length ? "" : "noSpeech");
}

function highlight() {
  const now = player.currentTime + 0.001; // a seek may land just short of the word's start
  const word = words.findLast(({ start }) => start <= now);
  const current = word && now < word.end + 0.3 ? word.element : null;
  if (current === playing) return;
  playing?.classList.remove("playing");
  current?.classList.add("playing");
  playing = current;
  if (current) $("file-words").scrollTop = current.offsetTop - $("file-words").clientHeight / 2;
}

// timeupdate fires only four times a second, which would skip short words.
function follow() {
  highlight();
  if (!player.paused) requestAnimationFrame(follow);
}

player.onplay = follow;
player.onseeked = highlight;
player.onerror = () => setStatus("recording", "unplayable");
$("file").onchange = ({ target }) => {
  if (target.files.length) open(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  open(event.dataTransfer.files[0]);
};
