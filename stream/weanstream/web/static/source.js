// Where the panels' data comes from: the server's API, or the JSON inside a report.
//
// `ask(path, parameters)` is the API's answer for an event, or null. A report looks under the key
// `path` of the event's entry: either one answer, or a list of `{asked, answer}`.

import { byId } from "./dom.js";
import { report } from "./report.js";
import { server } from "./server.js";

export const source = byId("report") ? report(JSON.parse(byId("report").textContent)) : server();
