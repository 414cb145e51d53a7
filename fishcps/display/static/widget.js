// The controls of every view, and the painter of the lanes. Python decides all layout and text.
// This file uses only `get`, `set`, `on` and `save_changes` of the model that frontend.py defines.

const LOADING_INDICATOR_DELAY_MS = 350; // so that a quick response does not flicker
const SETTLE_DELAY_MS = 250; // a slider that rests for this long is no longer being dragged
const MIN_LANE_WIDTH = 150;
const HOLE = "□";

const formatNumber = new Intl.NumberFormat("en").format;
const fillTemplate = (template, fields) => template.replace(/\{(\w+)(?::,)?\}/g, (_, name) => formatNumber(fields[name]));
const copyBuffer = (view) => view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength);
const hasEntries = (object, entries) => Object.keys(entries).every((name) => entries[name] === object[name]);
const renderIcon = (path) => `<svg viewBox="0 0 12 12" aria-hidden="true"><path d="${path}"/></svg>`;
const PLAY_BUTTON_ICONS = { play: renderIcon("M2 1l9 5-9 5z"), pause: renderIcon("M2 1h3v10H2zM7 1h3v10H7z") };

// data-control names an entry of payload.controls; data-text and data-label, one of payload.texts.
const TEMPLATE = `
  <div class="fishcps-inputs"></div>
  <div class="fishcps-playback">
    <button class="fishcps-play" data-control="play"></button>
    <button class="fishcps-back" data-control="step" data-label="back">${renderIcon("M1 1h2v10H1zM11 1v10L3 6z")}</button>
    <button class="fishcps-forward" data-control="step" data-label="forward">${renderIcon("M9 1h2v10H9zM1 1v10l8-5z")}</button>
    <input class="fishcps-step" data-control="step" data-label="step" type="range">
    <span class="fishcps-position"></span>
    <label data-control="speed"><span data-text="speed"></span><input class="fishcps-speed" type="range" min="-6" max="3" step="0.5"></label>
    <button class="fishcps-skip" data-control="skip" data-text="nextAnswer"></button>
  </div>
  <div class="fishcps-heading">
    <span class="fishcps-summary"></span>
    <label data-control="call_tree"><input type="checkbox" name="call_tree"><span data-text="callTree"></span></label>
    <label data-control="eliminate"><input type="checkbox" name="eliminate"><span data-text="eliminate"></span></label>
  </div>
  <div class="fishcps-content">
    <div class="fishcps-picture" tabindex="0" role="group" data-label="keyboardHelp"></div>
    <div class="fishcps-loading" role="status"></div>
  </div>`;

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Writing only the values that differ avoids style recalculation during playback.
function updateProperties(target, values) {
  for (const [name, value] of Object.entries(values)) {
    if (target[name] !== String(value)) target[name] = value;
  }
}

const setText = (node, data) => updateProperties(node.firstChild ?? node.appendChild(new Text()), { data });

// ---------------------------------------------------------------------------------- the lanes

// Decode the result of serialize_piles in piles.py, which documents the columns.
function decodePileTables({ piles, columns, heights, labels, labelCounts, ...tables }) {
  const arrayTypes = { B: Uint8Array, H: Uint16Array, I: Uint32Array };
  const arrays = columns.map(([typeCode, view]) => new arrayTypes[typeCode](copyBuffer(view)));
  return {
    ...tables,
    piles: piles.map((pile) => Object.fromEntries(Object.entries(pile).map(([name, index]) => [name, arrays[index]]))),
    labels: JSON.parse(labels),
    labelCounts: arrays[labelCounts],
    heights: new Float32Array(copyBuffer(heights)),
  };
}

function paintPile(tables, pile, column, viewStep, tooltips) {
  const step = Math.min(viewStep, pile.tops.length - 1);
  if (step < 0) return;
  const top = pile.tops[step], runningCount = Math.sign(pile.running.length), size = pile.sizes[top] + runningCount;
  const cells = runningCount ? [["running", tables.labels[pile.running[step]]]] : [];
  let block = top;
  for (; cells.length < tables.labelCounts[size]; block = pile.below[block]) {
    cells.push([tables.styles[pile.styles[block]][0], tables.labels[pile.labels[block]]]);
  }
  const [, bandClass, bandText] = tables.styles[pile.styles[block]];
  if (block) cells.push([bandClass, fillTemplate(bandText, { count: pile.bandCounts[block] })]);

  const [pileNode, depthNode, peakNode, ghostNode] = column.children, container = pileNode.lastChild;
  while (container.children.length > cells.length) container.lastChild.remove();
  cells.forEach(([className, text], index) => {
    const node = container.children[index] ?? container.appendChild(createElement("div", { innerHTML: "<span></span>".repeat(3) }));
    updateProperties(node, { className, title: tooltips?.[index] ?? text });
    // The text on each side of the hole is truncated separately, so that the hole stays visible.
    const [before, ...after] = text.split(HOLE);
    [before, after.length ? HOLE : "", after.join(HOLE)].forEach((part, partIndex) => setText(node.children[partIndex], part));
  });
  container.style.height = `calc(${tables.heights[size]} * var(--row-height))`;
  const limitNode = container.previousSibling;
  limitNode?.classList.toggle("covered", tables.heights[size] > limitNode.dataset.height - 1);

  let peak = 0;
  pile.peaks ??= Uint32Array.from(pile.tops, (index) => (peak = Math.max(peak, pile.counts[index])));
  const formatCounter = (name, count) => fillTemplate(tables.counters[name], { count });
  setText(depthNode, formatCounter(column.dataset.kind, pile.counts[top] + runningCount));
  setText(peakNode, formatCounter("peak", pile.peaks[step] + runningCount));
  const ghostCount = pile.sizes[top] - pile.counts[top];
  setText(ghostNode, ghostCount ? formatCounter("ghosts", ghostCount) : "");
}

// ------------------------------------------------------------------------------- the controls

function createInputControl({ name, label, min, max, options }, onChange) {
  const input = options
    ? createElement("select", { name }, ...options.map((option) => new Option(option)))
    : createElement("input", { name, type: "range", min, max });
  input.oninput = () => onChange(name, options ? input.value : input.valueAsNumber);
  return createElement("label", {}, label, input, ...(options ? [] : [createElement("span")]));
}

function render({ model, el }) {
  const root = el.appendChild(createElement("div", { className: "fishcps-view mathjax_ignore", innerHTML: TEMPLATE }));
  const getPart = (name) => root.querySelector(`.fishcps-${name}`);
  let payload, kernelPayload = model.get("payload"), pileTables, inputControlsJson, frameHtml, state = model.get("state");
  let animationId = null, loadingTimer = null, settleTimer = null, lastSyncTime = 0;

  function syncState(changes = {}) {
    [state, lastSyncTime] = [{ ...state, ...changes }, performance.now()];
    model.set("state", state);
    model.save_changes();
    paint();
  }

  const needsKernelFrames = () => !pileTables || state.switches.call_tree;

  // Return what the kernel has yet to send for the current state, or "".
  function getPendingResponse() {
    if (!hasEntries(payload.inputs, state.inputs)) return "recording";
    if (pileTables && state.switches.eliminate !== payload.eliminate) return "layout";
    return needsKernelFrames() && model.get("frame").step !== state.step ? "frame" : "";
  }

  function showLoadingIndicator() {
    const pending = (root.dataset.pending = getPendingResponse());
    getPart("loading").textContent = payload.texts[pending === "recording" ? "recording" : "busy"];
  }

  function hideLoadingIndicator() {
    clearTimeout(loadingTimer);
    loadingTimer = null;
    updateProperties(root.dataset, { pending: "" });
    updateProperties(getPart("loading"), { textContent: "" });
  }

  // Return the payload for the position of the "eliminate" switch, if the model has it.
  function selectPayload() {
    const alternate = model.get("alternate_payload");
    return alternate?.pileTables && alternate.eliminate === state.switches.eliminate ? alternate : kernelPayload;
  }

  function paint() {
    if (payload !== selectPayload()) loadPayload();
    const { step, switches, inputs } = state, frame = model.get("frame");
    updateProperties(root.dataset, { step, steps: payload.stepCount, ...switches });
    if (getPendingResponse()) loadingTimer ??= setTimeout(showLoadingIndicator, LOADING_INDICATOR_DELAY_MS);
    else hideLoadingIndicator();
    getPart("step").value = step;
    updateProperties(getPart("speed"), { value: state.speed ?? 0 });
    setText(getPart("position"), (getPart("step").ariaValueText = formatPosition(step)));
    for (const checkbox of getPart("heading").querySelectorAll("input")) checkbox.checked = switches[checkbox.name];
    for (const input of getPart("inputs").querySelectorAll("[name]")) {
      updateProperties(input, { value: inputs[input.name] });
      if (input.nextSibling) setText(input.nextSibling, formatNumber(inputs[input.name]));
    }
    if (frameHtml !== frame.html) getPart("frame").innerHTML = frameHtml = frame.html;
    if (!pileTables) return;
    getPart("cursor").firstChild.style.translate = `${(100 * step) / Math.max(payload.stepCount - 1, 1)}%`;
    for (const lane of root.querySelectorAll(".fishcps-lane")) lane.classList.toggle("ended", step >= lane.dataset.lastStep);
    const tooltips = frame.step === step && !animationId ? frame.tooltips : [];
    root.querySelectorAll(".fishcps-column").forEach((column, index) => {
      paintPile(pileTables, pileTables.piles[index], column, step, tooltips[index]);
    });
  }

  const formatPosition = (step) => fillTemplate(payload.texts.position, { step: step + 1, count: payload.stepCount });
  const showChart = () => pileTables && (getPart("curves").innerHTML = model.get(payload === kernelPayload ? "chart" : "alternate_chart"));

  function loadPayload() {
    [payload, frameHtml] = [selectPayload(), null];
    pileTables = payload.pileTables && decodePileTables(payload.pileTables);
    getPart("picture").innerHTML = payload.html;
    getPart("summary").textContent = getPart("summary").title = payload.summary ?? "";
    getPart("step").max = payload.stepCount - 1;
    getPart("position").dataset.widest = formatPosition(payload.stepCount - 1);
    for (const node of root.querySelectorAll("pre")) node.tabIndex = 0; // it may scroll
    for (const node of root.querySelectorAll("[data-control]")) node.hidden = !payload.controls.includes(node.dataset.control);
    for (const node of root.querySelectorAll("[data-text]")) node.textContent = payload.texts[node.dataset.text];
    for (const node of root.querySelectorAll("[data-label]")) {
      node.ariaLabel = payload.texts[node.dataset.label];
      if (node.matches("button")) node.title = node.ariaLabel;
    }
    // Replacing the controls would end a drag, so do it only when they differ.
    if (inputControlsJson !== (inputControlsJson = JSON.stringify(payload.inputControls))) {
      const setInput = (name, value) => syncState({ inputs: { ...state.inputs, [name]: value }, settledInputs: null });
      getPart("inputs").replaceChildren(...(payload.inputControls ?? []).map((spec) => createInputControl(spec, setInput)));
    }
    showChart();
    arrangeLanes();
  }

  // Divide the lanes evenly into as few rows as fit. A row has at least two.
  function arrangeLanes() {
    const lanes = root.querySelectorAll(".fishcps-lane"), width = getPart("lanes")?.clientWidth || Infinity;
    const rowCount = Math.ceil(lanes.length / Math.max(2, Math.floor(width / MIN_LANE_WIDTH))) || 1;
    const lanesPerRow = Math.ceil(lanes.length / rowCount);
    root.style.cssText = `--lane-rows: ${rowCount}; --lanes-per-row: ${lanesPerRow}`;
    lanes.forEach((lane, index) => lane.classList.toggle("starts-row", index % lanesPerRow === 0));
  }

  // The kernel lays out trees and charts for the widths that they have.
  function syncWidths() {
    root.dataset.treeBeside = root.clientWidth >= payload.treeBesideMinWidth;
    arrangeLanes();
    const getWidth = (name) => Math.floor(getPart(name)?.clientWidth) || state[`${name}Width`];
    const widths = { frameWidth: getWidth("frame"), chartWidth: getWidth("chart") };
    if (!hasEntries(state, widths)) syncState(widths);
  }

  const clampStep = (step) => Math.max(0, Math.min(payload.stepCount - 1, step));
  const seek = (step) => syncState({ step: clampStep(step), hasMoved: true });

  function setPlayButton(action) {
    getPart("play").innerHTML = PLAY_BUTTON_ICONS[action];
    getPart("play").append(payload.texts[action]);
  }

  function pause() {
    cancelAnimationFrame(animationId);
    animationId = null;
    setPlayButton("play");
  }

  function pauseAndSeek(step) {
    pause();
    seek(step);
  }

  // A view may open at a later step. Until the user moves it, Play starts from the first.
  function togglePlayback() {
    if (animationId) return pauseAndSeek(state.step);
    seek(!state.hasMoved || state.step === payload.stepCount - 1 ? 0 : state.step);
    setPlayButton("pause");
    let previousTime = performance.now(), dueSteps = 0;
    animationId = requestAnimationFrame(function advance() {
      const now = performance.now(), stepsPerSecond = payload.stepsPerSecond * 2 ** (state.speed ?? 0);
      if (hasEntries(payload.inputs, state.inputs)) dueSteps += (Math.min(now - previousTime, 250) / 1000) * stepsPerSecond;
      previousTime = now;
      animationId = requestAnimationFrame(advance);
      if (dueSteps < 1) return;
      [state, dueSteps] = [{ ...state, step: clampStep(state.step + Math.floor(dueSteps)) }, dueSteps % 1];
      if (state.step === payload.stepCount - 1) pauseAndSeek(state.step);
      else if (now - lastSyncTime > (needsKernelFrames() ? 40 : 100)) syncState();
      else paint();
    });
  }

  getPart("play").onclick = togglePlayback;
  getPart("back").onclick = () => pauseAndSeek(state.step - 1);
  getPart("forward").onclick = () => pauseAndSeek(state.step + 1);
  getPart("skip").onclick = () => pauseAndSeek(payload.answerSteps.find((step) => step > state.step) ?? Infinity);
  getPart("step").oninput = ({ target }) => pauseAndSeek(target.valueAsNumber);
  getPart("speed").oninput = ({ target }) => syncState({ speed: target.valueAsNumber });
  getPart("heading").onchange = ({ target }) => {
    state = { ...state, switches: { ...state.switches, [target.name]: target.checked } };
    paint();
    syncWidths();
    syncState();
  };

  function seekToPointer({ clientX }) {
    const { left, width } = getPart("cursor").getBoundingClientRect();
    pauseAndSeek(Math.round(((clientX - left) / width) * (payload.stepCount - 1)));
  }
  getPart("picture").onpointerdown = (event) => {
    const chart = event.target.closest(".fishcps-chart"), step = event.target.dataset.seek;
    if (event.button) return;
    if (step) pauseAndSeek(+step);
    if (!chart) return;
    chart.setPointerCapture(event.pointerId);
    seekToPointer(event);
  };
  // A button that is pressed by keyboard gets only a click, with a click count of 0.
  getPart("picture").onclick = ({ target, detail }) => void (!detail && target.dataset.seek && pauseAndSeek(+target.dataset.seek));
  getPart("picture").onpointermove = (event) => event.target.hasPointerCapture(event.pointerId) && seekToPointer(event);
  // If a frame is replaced during a click, the default action would focus the notebook.
  getPart("picture").onmousedown = (event) => {
    if (!event.target.closest("svg, .fishcps-lanes")) return;
    event.preventDefault();
    getPart("picture").focus({ preventScroll: true });
  };

  // Stop keys from reaching JupyterLab, where x cuts the cell. Shift+Enter, Escape and shortcuts propagate.
  root.onkeydown = (event) => {
    const { key, target, shiftKey } = event;
    // A key that an input method handles has the code 229, even just before and after composition.
    const isComposing = event.isComposing || event.keyCode === 229;
    const isForNotebook = event.ctrlKey || event.metaKey || event.altKey || key === "Escape" || (key === "Enter" && shiftKey);
    if (isForNotebook && !isComposing) return;
    event.stopPropagation();
    if (isComposing || target.matches("pre")) return;
    const stride = shiftKey ? 10 : 1;
    const offset = { ArrowLeft: -stride, ArrowRight: stride, Home: -Infinity, End: Infinity }[key];
    if (offset && !target.matches("select, label [type=range]")) pauseAndSeek(state.step + offset);
    else if (key === " " && !target.matches("select, button, [type=checkbox]")) togglePlayback();
    else return;
    event.preventDefault();
  };

  model.on("change:payload", () => {
    const previous = kernelPayload;
    kernelPayload = model.get("payload");
    hideLoadingIndicator();
    loadPayload();
    const isSameRun = kernelPayload.eliminate !== previous.eliminate && hasEntries(previous.inputs, payload.inputs);
    clearTimeout(settleTimer);
    settleTimer = setTimeout(() => syncState({ settledInputs: kernelPayload.inputs }), SETTLE_DELAY_MS);
    if (isSameRun) paint();
    else syncState({ step: animationId ? 0 : payload.initialStep, hasMoved: !!animationId });
  });
  model.on("change:frame", () => {
    if (kernelPayload !== model.get("payload")) return;
    if (getPendingResponse() !== "recording") hideLoadingIndicator();
    paint();
  });
  model.on("change:chart", showChart);
  model.on("change:alternate_chart", showChart);
  model.on("change:state", () => {
    if (state === model.get("state")) return;
    state = model.get("state");
    paint();
  });

  const resizeObserver = new ResizeObserver(() => requestAnimationFrame(syncWidths));
  loadPayload();
  pause();
  paint();
  resizeObserver.observe(root);
  return () => {
    pause();
    hideLoadingIndicator();
    clearTimeout(settleTimer);
    resizeObserver.disconnect();
  };
}

export default { render };
