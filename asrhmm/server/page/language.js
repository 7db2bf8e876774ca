// Every phrase on the page, in Chinese and English. An element shows the one its data-say names.

const PHRASES = {
  tagline: ["离线普通话语音识别与中文分词", "Offline Mandarin speech recognition and Chinese text tools"],
  otherLanguage: ["English", "中文"],
  token: ["访问令牌", "Access token"],
  speak: ["实时听写", "Speak"],
  start: ["开始说话", "Start"],
  stop: ["停止", "Stop"],
  clear: ["清空", "Clear"],
  recording: ["转写录音", "Transcribe a recording"],
  drop: ["拖入或选择音频、视频文件", "Drop or choose an audio or video file"],
  working: ["正在识别……", "Transcribing…"],
  noSpeech: ["没有识别到语音。", "No speech was found."],
  unplayable: ["浏览器无法播放这种格式。", "This browser cannot play the format."],
  download: ["下载", "Download"],
  doubtful: ["可能有误的词", "doubtful word"],
  text: ["分词、词性与实体", "Words, tags and entities"],
  PER: ["人名", "person"],
  LOC: ["地名", "place"],
  ORG: ["机构", "organisation"],
  insecure: ["浏览器只允许 localhost 或 HTTPS 页面使用麦克风。", "Browsers offer the microphone only to localhost and HTTPS pages."],
  noMicrophone: ["无法使用麦克风，请检查设备和浏览器权限。", "No microphone: check the device and this page's permission."],
  unreachable: ["无法连接服务器。", "The server cannot be reached."],
  needsToken: ["请在上方输入正确的访问令牌。", "Enter the server's access token above."],
};

let english = !(localStorage.getItem("language") ?? navigator.language).startsWith("zh");

/** Show a phrase in the current language, or any other text as it is. */
export function say(element, phrase) {
  element.dataset.say = phrase;
  element.textContent = Object.hasOwn(PHRASES, phrase) ? PHRASES[phrase][Number(english)] : phrase;
  return element;
}

export function translatePage() {
  document.documentElement.lang = english ? "en" : "zh-CN";
  for (const element of document.querySelectorAll("[data-say]")) say(element, element.dataset.say);
}

export function switchLanguage() {
  english = !english;
  localStorage.setItem("language", english ? "en" : "zh");
  translatePage();
}
