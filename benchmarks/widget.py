"""The widget in real JupyterLab, beside `interact` and matplotlib on the same traces."""

import sys
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).parents[1]))
from tests import browser  # noqa: E402

INTERACT_CELL = """
import matplotlib.pyplot as plt
from ipywidgets import IntSlider, interact
from fishcps import lanes

traces = lanes(3, 3, max_depth=200)

@interact(step=IntSlider(0, 0, 2431).add_class("peer-step"))
def draw(step):
    figure, (bars, chart) = plt.subplots(2, figsize=(9, 4.5))
    for x, trace in enumerate(traces.values()):
        i = min(step, len(trace) - 1)
        bars.bar([3 * x, 3 * x + 1], [trace.stack[i], trace.heap[i]])
        chart.plot(trace.stack)
    chart.axvline(step)
    plt.show()
"""
# The time from a keydown to the first animation frame in which `attribute` has changed.
MEASURE_LATENCY_JS = """([selector, attribute]) => {
  const getValue = () => document.querySelector(selector)?.getAttribute(attribute);
  const before = getValue();
  window.latency = new Promise((resolve) => document.addEventListener("keydown", (key) => {
    const poll = () => getValue() && getValue() !== before
      ? resolve(performance.now() - key.timeStamp) : requestAnimationFrame(poll);
    requestAnimationFrame(poll);
  }, { once: true, capture: true }));
}"""
MEASURE_FRAME_RATE_JS = """async () => {
  let frames = 0;
  const view = document.querySelector("[data-step]");
  const observer = new MutationObserver(() => frames++);
  observer.observe(view, { attributeFilter: ["data-step"] });
  await new Promise((resolve) => setTimeout(resolve, 3000));
  observer.disconnect();
  return frames / 3;
}"""


def measure_latency(page, slider, key, selector, attribute):
    page.locator(slider).focus()
    page.evaluate(MEASURE_LATENCY_JS, [selector, attribute])
    page.keyboard.press(key)
    milliseconds = page.evaluate("latency")
    page.wait_for_timeout(300)
    return milliseconds


def measure_frame_rate(page):
    page.locator(".fishcps-picture").press("Home")
    page.locator(".fishcps-play").click()
    rate = page.evaluate(MEASURE_FRAME_RATE_JS)
    page.locator(".fishcps-play").click()
    return rate


def measure_slider_move(page, slider, forward_key, backward_key, repeat_count):
    latencies = []
    for _ in range(repeat_count):
        latencies.append(measure_latency(page, slider, forward_key, "[data-step]", "data-steps"))
        measure_latency(page, slider, backward_key, "[data-step]", "data-steps")
    return median(latencies)


with browser.launch_jupyterlab() as lab:
    page = lab.open_notebook(
        lab.write_notebook("from fishcps import compare\ncompare(3, 3)", INTERACT_CELL), height=1700
    )
    page.locator(".fishcps-picture").press("Home")
    page.wait_for_selector(".widget-interact img")
    widget_ms, interact_ms = [], []
    for _ in range(11):
        widget_ms.append(
            measure_latency(page, ".fishcps-step", "ArrowRight", "[data-step]", "data-step")
        )
        interact_ms.append(
            measure_latency(
                page, ".peer-step .noUi-handle", "ArrowRight", ".widget-interact img", "src"
            )
        )
    widget_ms, interact_ms = median(widget_ms), median(interact_ms)
    print("| In JupyterLab | Result |\n|---|--:|")
    print(f"| Key press to paint | {widget_ms:.0f} ms |")
    print(
        "| The same with `interact` and matplotlib "
        f"| {interact_ms:.0f} ms ({interact_ms / widget_ms:.0f}x) |"
    )
    print(f"| Playback | {measure_frame_rate(page):.0f} frames/s |")
    page.locator("[name=call_tree]").check()
    print(f"| Playback with the call tree | {measure_frame_rate(page):.0f} frames/s |")
    page.locator("[name=call_tree]").uncheck()
    busy_request = "{code: 'while True: pass'}"
    page.evaluate(f"void {browser.SESSION_CONTEXT}.session.kernel.requestExecute({busy_request})")
    print(f"| Playback while a cell runs | {measure_frame_rate(page):.0f} frames/s |")
    browser.run_command(page, "kernelmenu:interrupt")
    measure_latency(page, "[name=n]", "ArrowLeft", "[data-step]", "data-steps")
    move_ms = measure_slider_move(page, "[name=n]", "ArrowRight", "ArrowLeft", 9)
    print(f"| Moving n from B(3, 2) to B(3, 3) | {move_ms:.0f} ms |")
    measure_latency(page, "[name=n]", "ArrowLeft", "[data-step]", "data-steps")
    move_ms = measure_slider_move(page, "[name=m]", "ArrowRight", "ArrowLeft", 3)
    print(f"| Moving m to B(4, 1): two lanes reach 100,000 steps | {move_ms:,.0f} ms |")
    page.locator("[name='stack limit']").press("End")
    page.wait_for_timeout(500)
    move_ms = measure_slider_move(page, "[name=m]", "ArrowRight", "ArrowLeft", 3)
    print(f"| The same with a stack limit of 900, so that three do | {move_ms:,.0f} ms |")
    browser.close_notebook(page)
