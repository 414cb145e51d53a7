// Text for the learner. The templates are in messages.py, and publish.py puts them in the page.
import { Notification, PageConfig } from "./libraries.js";

const { messages } = JSON.parse(PageConfig.getOption("fishcps"));

/** Return the message `id`, with each {name} in it replaced by `fields[name]`. */
export function formatMessage(id, fields = {}) {
  return messages[id].replace(/\{(\w+)\}/g, (_, name) => fields[name]);
}

/** Show `text` until it is closed, with a button for each `{ label, callback }`. Return its id. */
export function showNotification(type, text, ...actions) {
  return Notification.emit(text, type, { autoClose: false, actions });
}
