// The model that widget.js needs, answered from the files that view_recording.py writes.

const requests = new Map();

function decodeBuffer(_key, value) {
  if (value?.$base64 === undefined) return value;
  return new DataView(Uint8Array.from(atob(value.$base64), (character) => character.charCodeAt(0)).buffer);
}

async function fetchRecording(fileName) {
  const response = await fetch(`recordings/${fileName}`);
  if (!response.ok) throw new Error(`${response.url} returned status ${response.status}`);
  const text = await new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).text();
  return JSON.parse(text, decodeBuffer);
}

/** Return a promise of the contents of `fileName`, which is fetched again only after a failure. */
function loadRecording(fileName) {
  if (!requests.has(fileName)) {
    requests.set(fileName, fetchRecording(fileName));
    requests.get(fileName).catch(() => requests.delete(fileName));
  }
  return requests.get(fileName);
}

export class RecordedModel {
  #index;
  #onStatus;
  #values;
  #shownState;
  #events = new EventTarget();

  /** `onStatus` receives "unrecorded" or "failed" when a state is refused, and "" after a new run. */
  constructor(index, onStatus) {
    [this.#index, this.#onStatus] = [index, onStatus];
    this.#values = { state: (this.#shownState = index.state) };
  }

  get(name) {
    return this.#values[name];
  }

  set(name, value) {
    this.#values[name] = value;
  }

  on(eventName, listener) {
    this.#events.addEventListener(eventName, listener);
  }

  /** Load and publish the payload, chart and frame for the current state. */
  async save_changes() {
    const { state } = this.#values, { runs, widths, framesPerChunk } = this.#index;
    const settings = Object.entries({ ...state.inputs, ...state.switches });
    const run = runs.find((run) => settings.every(([name, value]) => run.settings[name] === value));
    if (!run) return this.#refuseState("unrecorded");

    const getWidthIndex = (width) => Math.max(0, widths.findLastIndex((recorded) => recorded <= width));
    const step = Math.min(state.step, run.frameCount - 1);
    const [frameFile, nextFile] = run.frameFiles[getWidthIndex(state.frameWidth)].slice(step / framesPerChunk);
    if (nextFile && state.hasMoved) loadRecording(nextFile);
    const contents = await Promise.all([run.runFile, frameFile].map(loadRecording)).catch(() => null);
    if (state !== this.#values.state) return; // a later call answers the newer state
    if (!contents) return this.#refuseState("failed");

    const [{ payload, charts }, frames] = contents;
    if (payload !== this.#values.payload) this.#onStatus("");
    this.#shownState = state;
    this.#publish({ payload, chart: charts[getWidthIndex(state.chartWidth)], frame: frames[step % framesPerChunk] });
  }

  #refuseState(status) {
    const { inputs, switches } = this.#shownState;
    this.#publish({ state: { ...this.#values.state, inputs, switches } });
    this.#onStatus(status);
  }

  #publish(values) {
    const changedNames = Object.keys(values).filter((name) => values[name] !== this.#values[name]);
    Object.assign(this.#values, values);
    for (const name of changedNames) this.#events.dispatchEvent(new Event(`change:${name}`));
  }
}
