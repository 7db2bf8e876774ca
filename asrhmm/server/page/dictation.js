// The microphone, streamed to /stream. Partials are grey until their final replaces them.

import { say } from "./language.js";
import { $, ask, setStatus, wordElement } from "./shared.js";

let stop = null; // set while recording

async function start() {
  if (!navigator.mediaDevices) throw new Error("insecure");
  await ask("v1/models"); // a WebSocket cannot tell a wrong token from a dead server
  // The browser's noise suppression is made for ears, and costs the recogniser consonants.
  const audio = { channelCount: 1, noiseSuppression: false, echoCancellation: false };
  const microphone = await navigator.mediaDevices.getUserMedia({ audio }).catch(() => {
    throw new Error("noMicrophone");
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("capture.js");
  const capture = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });

  const address = new URL("stream", location.href.replace(/^http/, "ws"));
  address.search = new URLSearchParams({ sample_rate: context.sampleRate, token: $("token").value });
  const socket = new WebSocket(address);

  function release() {
    capture.port.onmessage = null;
    for (const track of microphone.getTracks()) track.stop();
    if (context.state !== "closed") context.close();
    $("level").value = $("level").min;
  }

  socket.onopen = () => {
    capture.port.onmessage = ({ data }) => {
      socket.send(data);
      const peak = data.reduce((most, sample) => Math.max(most, Math.abs(sample)), 1);
      $("level").value = 20 * Math.log10(peak / 32768);
    };
    context.createMediaStreamSource(microphone).connect(capture).connect(context.destination);
    stop = () => {
      release();
      socket.send('{"eof": 1}');
      $("record").disabled = true; // until the last final has come
    };
    microphone.getTracks()[0].onended = () => {
      setStatus("live", "noMicrophone", true);
      stop?.();
    };
    say($("record"), "stop").disabled = false;
  };
  socket.onmessage = ({ data }) => show(JSON.parse(data));
  socket.onclose = ({ code, reason }) => {
    release();
    stop = null;
    $("finals").append($("partial").textContent); // a lost connection keeps what was said
    $("partial").textContent = "";
    say($("record"), "start").disabled = false;
    if (code !== 1000) setStatus("live", reason || "unreachable", true);
  };
}

function show(result) {
  $("partial").textContent = result.is_final ? "" : result.text;
  if (result.is_final) {
    for (const word of result.words) $("finals").append(wordElement(word), word.mark ?? "");
  }
  const transcript = $("finals").parentElement;
  transcript.scrollTop = transcript.scrollHeight;
}

$("record").onclick = () => {
  if (stop) return stop();
  $("record").disabled = true;
  setStatus("live", "");
  start().catch((error) => {
    setStatus("live", error.message, true);
    $("record").disabled = false;
  });
};
$("clear").onclick = () => $("finals").replaceChildren();
