// Calls `update_lesson` in homework/lesson_update.py, as `fishcps update` does.
import { PageConfig } from "./libraries.js";

/** Return the site's own notebook at `path`, even if a saved file hides it. */
export async function fetchLesson(path) {
  const response = await fetch(`${PageConfig.getBaseUrl()}files/${path}`, { cache: "no-cache" });
  if (!response.ok) throw new Error(`${response.url}: ${response.status}`);
  return response.json();
}

/**
 * Merge the notebook `content`, which is at `path`, with `lesson`. Return `[notebook, report]`.
 *
 * This starts a new kernel in the manager `kernels`, because the learner's may be in an endless loop.
 */
export async function mergeLesson(kernels, { path, content }, lesson) {
  const argumentsJson = JSON.stringify([content, lesson, path.split("/").at(-1)]);
  const code = [
    "import json",
    "from fishcps.homework.lesson_update import update_lesson",
    `result = update_lesson(*json.loads(${JSON.stringify(argumentsJson)}))`,
    "display({'text/plain': json.dumps(result)}, raw=True)", // printed text would be truncated
  ].join("\n");
  const kernel = await kernels.startNew({ name: "python" });
  try {
    let resultJson;
    const future = kernel.requestExecute({ code });
    future.onIOPub = ({ content }) => (resultJson ??= content.data?.["text/plain"]);
    const { content: reply } = await future.done;
    if (reply.status !== "ok") throw new Error(`${reply.ename}: ${reply.evalue}`);
    return JSON.parse(resultJson);
  } finally {
    await kernel.shutdown();
  }
}
