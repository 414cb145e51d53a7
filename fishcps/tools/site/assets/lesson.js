// The entry point of a reading page: its views, its Predict boxes and its buttons.
import { setUpPresentation } from "./presentation.js";
import { RecordedModel } from "./recorded_model.js";
import widget from "./widget.js";

const unmountedFigures = new Set(document.querySelectorAll(".view"));

/** Replace the still image in `figure` by the widget, once its first recording has loaded. */
async function mountView(figure) {
  if (!unmountedFigures.delete(figure)) return;
  const model = new RecordedModel(JSON.parse(figure.querySelector("script").text), (status) => {
    for (const message of figure.querySelectorAll("[data-status]")) message.hidden = message.dataset.status !== status;
  });
  await model.save_changes();
  if (!model.get("payload")) return;
  figure.classList.add("mounted");
  widget.render({ model, el: figure.querySelector(".player") });
}

const viewportObserver = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => mountView(target)),
  { rootMargin: "100%" },
);
unmountedFigures.forEach((figure) => viewportObserver.observe(figure));
// Tab would skip a distant view whose controls do not exist yet.
addEventListener("keydown", ({ key }) => key === "Tab" && unmountedFigures.forEach(mountView));

for (const box of document.querySelectorAll(".predict")) {
  const revealAnswer = () => {
    box.classList.add("answered");
    for (let block = box.nextElementSibling; block?.matches(".answer, h2, h3"); block = block.nextElementSibling) {
      block.classList.add("revealed");
    }
  };
  box.addEventListener("toggle", revealAnswer, { capture: true });
  box.querySelector(".skip").onclick = revealAnswer;
}

// A block that scrolls sideways must take the focus, so that the keyboard can scroll it.
const overflowObserver = new ResizeObserver((entries) => {
  for (const { target } of entries) target.tabIndex = target.scrollWidth > target.clientWidth ? 0 : -1;
});
for (const block of document.querySelectorAll("main pre, .scroller, .math.block")) overflowObserver.observe(block);

document.getElementById("print").onclick = () => print();
setUpPresentation();
