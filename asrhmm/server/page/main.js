import "./dictation.js";
import "./recording.js";
import "./text.js";
import { switchLanguage, translatePage } from "./language.js";
import { $, ask } from "./shared.js";

translatePage();
$("language").onclick = switchLanguage;
ask("v1/models").catch(() => {}); // reveals the token field, if the server wants one
