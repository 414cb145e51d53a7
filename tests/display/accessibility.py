"""Checks of a rendered page: axe-core's WCAG rules, and overlapping or clipped text."""

import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

WCAG_TAGS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
FIND_VIOLATIONS_JS = """async ([selector, tags]) => {
  const { violations } = await axe.run(selector, { runOnly: tags, resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html.slice(0, 150)} ${node.failureSummary}`));
}"""
# Each line of text is a rectangle, narrowed to the middle of its height, where its glyphs are.
FIND_TEXT_FAULTS_JS = """(root, truncatable) => {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), lines = [], faults = [];
  while (walker.nextNode()) {
    const node = walker.currentNode, parent = node.parentElement, text = node.data.trim();
    if (!text || !parent.checkVisibility({ visibilityProperty: true })) continue;
    const range = new Range();
    range.selectNodeContents(node);
    for (let { left, right, top, bottom, height } of range.getClientRects()) {
      [top, bottom] = [top + height / 4, bottom - height / 4];
      for (let element = parent; root.contains(element); element = element.parentElement) {
        const style = getComputedStyle(element), box = element.getBoundingClientRect();
        const clips = style.overflowX !== "visible" || /strict|content|paint/.test(style.contain);
        if (!clips && element !== root) continue;
        const excess = Math.max(
          box.left - left, right - box.right, box.top - top, bottom - box.bottom);
        const isAllowed = style.overflowX === "auto" || parent.matches(truncatable);
        if (excess > 1 && !isAllowed) faults.push(`clipped: ${text}`);
        [left, right] = [Math.max(left, box.left), Math.min(right, box.right)];
        [top, bottom] = [Math.max(top, box.top), Math.min(bottom, box.bottom)];
      }
      for (const other of lines.filter((line) => line.node !== node)) {
        const overlapsX = Math.min(right, other.right) - Math.max(left, other.left) > 1;
        const overlapsY = Math.min(bottom, other.bottom) - Math.max(top, other.top) > 1;
        if (overlapsX && overlapsY) faults.push(`overlapping: ${other.text} | ${text}`);
      }
      lines.push({ left, right, top, bottom, node, text });
    }
  }
  return [...new Set(faults)];
}"""
# A block's label may end in an ellipsis on each side of its hole.
TRUNCATABLE_SELECTOR = ".fishcps-cells > :not(.band) > :nth-child(odd)"


@cache
def fetch_axe_source():
    """Return the source of axe-core, which npm installs in a temporary directory."""
    with TemporaryDirectory() as directory:
        options = ["--prefix=.", "--ignore-scripts", "--no-audit", "--prefer-offline"]
        command = [shutil.which("npm") or "npm", "install", *options, "axe-core@^4.14"]
        subprocess.run(command, cwd=directory, check=True, capture_output=True, timeout=120)
        return Path(directory, "node_modules/axe-core/axe.min.js").read_text("utf-8")


def find_violations(page, selector="html"):
    """Return the violations of WCAG A and AA that axe-core finds within `selector`."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(fetch_axe_source())
    return page.evaluate(FIND_VIOLATIONS_JS, [selector, WCAG_TAGS])


def find_text_faults(locator):
    """Return the texts within `locator` that overlap another, or are clipped or outside it."""
    return locator.evaluate(FIND_TEXT_FAULTS_JS, TRUNCATABLE_SELECTOR)
