// Presentation mode: the page's blocks, grouped into slides that each fit one screen.

const main = document.querySelector("main"), root = document.documentElement;
const getElement = (id) => document.getElementById(id);
const OWN_SLIDE = ".view, .predict", HEADING = "h1, h2, h3";
const MIN_SCALE = 0.7; // a slide that needs less scrolls
const MIN_VIEW_WIDTH = 600;
const MAX_SHARED_VIEW_HEIGHT = 0.65; // of the screen, for a view with paragraphs. The rest is for zooming.

let slides = [], slideIndex = 0;

const isPresenting = () => root.classList.contains("presenting");
const getAvailableHeight = () => innerHeight - parseFloat(getComputedStyle(main).paddingTop) - parseFloat(getComputedStyle(main).paddingBottom);
const measureHeight = (blocks) => blocks.at(-1).getBoundingClientRect().bottom - blocks[0].getBoundingClientRect().top;

/** Group the blocks. A heading starts a slide, and a Predict box, or a view with its caption, ends one. */
function createSlides() {
  main.classList.remove("paginated");
  main.style.removeProperty("--text-scale");
  const availableHeight = getAvailableHeight(), groups = [[]];
  for (const block of [...main.children].filter((block) => block.checkVisibility())) {
    const group = groups.at(-1), previous = group.at(-1);
    const isCaption = previous?.matches(".view") && block.matches("p") && measureHeight([...group, block]) <= MAX_SHARED_VIEW_HEIGHT * availableHeight;
    const isBoundary = (!isCaption && [...group, block].some((member) => member.matches(OWN_SLIDE))) || block.matches(HEADING);
    // A last paragraph or an output would be alone on the next slide, so the text shrinks instead.
    const isEnding = block.matches(`.output, p:has(+ :is(${HEADING}, .predict))`);
    const fits = measureHeight([...group, block]) <= availableHeight * (isEnding ? 1.2 : 1);
    if (!previous || previous.matches(HEADING) || (fits && !isBoundary)) group.push(block);
    else {
      const next = [block];
      while (group.length && isIntroduction(group.at(-1), next, availableHeight)) next.unshift(group.pop());
      groups.push(next);
    }
  }
  main.classList.add("paginated");
  return groups.filter((group) => group.length);
}

/** Return true if `block` introduces the first of `nextBlocks`, and should move to their slide. */
function isIntroduction(block, nextBlocks, availableHeight) {
  if (block.matches(HEADING)) return true;
  if (nextBlocks.at(-1).matches(".view")) {
    if (block.matches("p")) return measureHeight([block, ...nextBlocks]) <= MAX_SHARED_VIEW_HEIGHT * availableHeight;
    return block.matches(".code") && nextBlocks.length === 1 && block.textContent.split("\n").length <= 4;
  }
  const introduced = block.matches("pre:not(.output)") ? ".output, .predict" : block.matches("p") && "pre, .scroller, ul, ol";
  return introduced && nextBlocks[0].matches(introduced) && measureHeight([block, ...nextBlocks]) <= 0.9 * availableHeight;
}

/** Zoom the current slide's view to fill the screen. While it is in use, it only shrinks. */
function fitView() {
  const player = main.querySelector(".current .player");
  if (!isPresenting() || !player?.offsetHeight) return;
  const { style } = player, canGrow = !player.matches(":focus-within");
  if (!style.getPropertyValue("--width")) {
    // A view of only a few narrow panels can be zoomed further than a whole page width allows.
    const panels = player.querySelector(".fishcps-frame svg, .fishcps-lanes") ? [] : [...player.querySelectorAll(".fishcps-panels > *")];
    const width = panels.reduce((sum, panel) => sum + panel.offsetWidth + 12, 0) || Infinity;
    style.setProperty("--width", `${Math.max(MIN_VIEW_WIDTH, Math.min(width, player.offsetWidth))}px`);
  }
  const otherHeight = measureHeight(slides[slideIndex]) - player.getBoundingClientRect().height;
  const limits = [player.parentElement.clientWidth / player.offsetWidth, (getAvailableHeight() - otherHeight) / player.offsetHeight];
  style.setProperty("--zoom", Math.max(MIN_SCALE, Math.min(...limits, (!canGrow && style.getPropertyValue("--zoom")) || Infinity)));
}

/** Reduce the font size of a slide of text that is taller than the screen. */
function fitText() {
  main.style.removeProperty("--text-scale");
  const scale = getAvailableHeight() / measureHeight(slides[slideIndex]);
  if (scale < 1 && !main.querySelector(".current.view")) main.style.setProperty("--text-scale", Math.max(MIN_SCALE, scale));
}

function showSlide(index) {
  slideIndex = Math.max(0, Math.min(slides.length - 1, index));
  const blocks = [...main.children], slide = slides[slideIndex];
  for (const block of blocks) block.classList.toggle("current", slide.includes(block));
  // A hidden view would keep the focus, and take the next key, until the browser's next frame.
  main.querySelector(":scope > :not(.current) :focus")?.blur();
  const heading = blocks.slice(0, blocks.indexOf(slide[0]) + 1).findLast((block) => block.matches(HEADING));
  getElement("slide-title").textContent = heading.textContent;
  getElement("slide-number").textContent = `${slideIndex + 1} / ${slides.length}`;
  scrollTo(0, 0);
  fitText();
  fitView();
}

/** Enter presentation mode, or lay it out again, at the slide that has `block` or follows it. */
function present(block) {
  root.classList.add("presenting");
  slides = createSlides();
  const isReached = (slide) => !(slide.at(-1).compareDocumentPosition(block) & Node.DOCUMENT_POSITION_FOLLOWING);
  showSlide(slides.findIndex(isReached));
}

function exitPresentation() {
  root.classList.remove("presenting");
  getElement("present").focus({ preventScroll: true });
  slides[slideIndex][0].scrollIntoView();
}

// A view that has the focus keeps its own keys. Page Up and Page Down, which a presenter's remote
// control sends, always change the slide.
function handleKey(event) {
  const { key, target } = event, isInView = target.closest(".player");
  if (!isPresenting() || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const offset = { PageUp: -1, PageDown: 1, ...(!isInView && { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }) }[key];
  if (key === "Escape") isInView ? target.blur() : exitPresentation();
  else if (offset) showSlide(slideIndex + offset);
  else return;
  event.preventDefault();
}

export function setUpPresentation() {
  getElement("present").onclick = () => {
    const headerBottom = document.querySelector(".site-header").getBoundingClientRect().bottom;
    present([...main.children].find((block) => block.getBoundingClientRect().bottom > headerBottom) ?? main.lastElementChild);
  };
  getElement("previous-slide").onclick = () => showSlide(slideIndex - 1);
  getElement("next-slide").onclick = () => showSlide(slideIndex + 1);
  getElement("exit-presentation").onclick = exitPresentation;
  addEventListener("keydown", handleKey, { capture: true });
  addEventListener("resize", () => isPresenting() && present(slides[slideIndex].at(-1)));
  addEventListener("hashchange", () => isPresenting() && present(document.querySelector(":target") ?? main.firstElementChild));
  for (const block of main.querySelectorAll(".code")) {
    block.style.setProperty("--line-length", Math.max(...block.textContent.split("\n").map((line) => line.length)));
  }
  const sizeObserver = new ResizeObserver(() => requestAnimationFrame(fitView));
  for (const player of main.querySelectorAll(".player")) sizeObserver.observe(player);
}
