// The page's compressed size, and the time from a keystroke to the laid-out answer.
import { gzippedSiteBytes, settled, startBrowser } from "./browser.js";

console.log(`${Math.round(gzippedSiteBytes() / 1024)} KiB with gzip`);

const browser = await startBrowser();
const page = await browser.open();
const timesOf = (field) => page.evaluate(async (selector) => {
  const input = document.querySelector(selector);
  const taken = [];
  for (let count = 16; count < 116; ++count) {
    await new Promise((resolve) => setTimeout(resolve, 100));
    const start = performance.now();
    const shown = new Promise((resolve) => new MutationObserver(resolve).observe(document.querySelector("#spoken"), { childList: true }));
    input.value = count;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    await shown;
    document.body.getBoundingClientRect();
    taken.push(performance.now() - start);
  }
  return taken.sort((one, other) => one - other);
}, field);
const report = (what, times) => console.log(`${what}: median ${times[50].toFixed(1)} ms, 95th of 100 ${times[94].toFixed(1)} ms, worst ${times[99].toFixed(1)} ms`);
report("A query's update", await timesOf("#regs"));
await page.getByRole("button", { name: "See a launch bug" }).click();
await settled(page);
report("A check of the example", await timesOf("#grid"));
await browser.close();
