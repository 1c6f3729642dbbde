// The page as people use it. SMFIT_PROGRAM names the command that its answers must equal.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { gzipSync, gunzipSync } from "node:zlib";
import { gzippedSiteBytes, isFirefox, root, settled, site, startBrowser } from "./browser.js";

const program = process.env.SMFIT_PROGRAM ?? join(root, "build/bin/smfit");
const browser = await startBrowser();
/** Holds each file under the name that the page got it by. */
const directory = mkdtempSync(join(tmpdir(), "smfit-"));
after(async () => {
  await browser.close();
  rmSync(directory, { recursive: true });
});

const fixture = (path) => readFileSync(join(root, "tests/inspect/fixtures", path));
const logOf = (name, registers, target = "sm_90") =>
  `ptxas info : Compiling entry function '${name}' for '${target}'\nptxas info : Used ${registers} registers\n`;

const field = (page, label) => page.getByLabel(label, { exact: true });
const textOf = (page, selector) => page.locator(selector).innerText();
const says = async (page, selector, pattern) => assert.match(await textOf(page, selector), pattern);
const rows = (page) => page.locator("#rows b").allTextContents();

/** Each act waits until the page has answered. */
const act = (body) => async (page, ...rest) => {
  await body(page, ...rest);
  await settled(page);
};
const type = act((page, label, text) => field(page, label).fill(text));
const press = act((page, name) => page.getByRole("button", { name, exact: true }).first().click());
const turnTo = act((page, tab) => page.getByText(tab, { exact: true }).click());
const pick = act((page, label) => page.locator("#rows").getByText(label, { exact: true }).click());
const reload = act((page) => page.reload());
const go = act((page, steps) => page.evaluate((delta) => new Promise((resolve) => {
  addEventListener("popstate", () => resolve(), { once: true });
  history.go(delta);
}), steps));
const follow = act((page, search) => page.evaluate((address) => {
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}, search));

/** A file is a fixture's path, or a name and its content. */
function drop(page, ...files) {
  const named = files.map((file) => (typeof file === "string" ? [basename(file), fixture(file)] : file));
  for (const [name, content] of named) writeFileSync(join(directory, name), content);
  return page.evaluate((all) => {
    const dataTransfer = new DataTransfer();
    for (const [name, base64] of all) dataTransfer.items.add(new File([Uint8Array.from(atob(base64), (one) => one.charCodeAt(0))], name));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }, named.map(([name, content]) => [name, Buffer.from(content).toString("base64")]));
}
const add = act(drop);

const paste = act((page, name, content) => {
  writeFileSync(join(directory, name), content);
  return page.evaluate((text) => {
    const clipboardData = { files: [], getData: () => text };
    document.querySelector("#pasted").dispatchEvent(Object.assign(new Event("paste", { bubbles: true }), { clipboardData }));
  }, content.toString());
});

/** The field's value, and what it says of its origin. */
async function holds(page, label, value, origin) {
  const control = field(page, label);
  assert.deepEqual([await control.inputValue(), await page.locator(`#${await control.getAttribute("name")}-origin`).textContent()], [value, origin]);
}

function htmlOf(words) {
  const out = join(directory, "answer.html");
  const { status, stderr } = spawnSync(program, [...words, "--html", out], { cwd: directory, env: {} });
  assert.ok(status === 0 || status === 1, `${words.join(" ")}: ${stderr}`);
  return readFileSync(out, "utf8");
}

/** The page shows what this command does, and with `checked`, what `check` does with those further options. */
async function equals(page, line, checked) {
  const words = typeof line === "string" ? line.split(" ") : line;
  const check = checked === undefined ? "" : htmlOf(["check", ...words.slice(1), ...checked.split(" ").filter(Boolean)]);
  const [shown, expected] = await page.evaluate(async ([mainHtml, checkHtml]) => {
    const { inPageWords } = await import("./wording.js");
    document.querySelector(".chart svg")?.dispatchEvent(new PointerEvent("pointerdown", { bubbles: true })); // which brings the points
    const spelling = / --(gpu|kernel|nth) ('.*?'|\S+)/g; // a command that it offers repeats these as they were given
    const sections = (html, selector) => [...new DOMParser().parseFromString(html, "text/html").querySelectorAll(selector)];
    const lines = (all, worded) => [...new Set(all.flatMap((section) => [...section.querySelectorAll("h2, p:not(.readout), pre, td, .bars > *, text, title")])
      .map((one) => (one.matches("p, td") ? worded(one.textContent) : one.textContent.replace(spelling, ""))))];
    const commands = [...sections(checkHtml, "section"), ...sections(mainHtml, checkHtml ? "section:not(.checked)" : "section")];
    return [lines([...document.querySelectorAll("#answer section:not(#command, #source)")], String), lines(commands, (text) => inPageWords(text).replace(/`([^`]*)`/g, "$1"))];
  }, [htmlOf(words), check]);
  assert.equal(await page.locator("#failure").textContent(), "");
  const lacking = (some, others) => some.filter((one) => !others.includes(one)).slice(0, 5);
  assert.deepEqual({ words, lines: lacking(shown, expected) }, { words, lines: [] });
  assert.deepEqual({ words, lines: lacking(expected, shown) }, { words, lines: [] });
}

async function fails(page, pattern) {
  await says(page, "#failure", pattern);
  assert.equal(await page.locator("#answer section").count(), 0);
}

/** A message may name an option only if a field shows that option. */
async function speaksOfThePage(page) {
  const lacking = await page.evaluate(() => {
    const shown = [...document.querySelectorAll("#more code")].map(({ textContent }) => textContent);
    const text = [...document.querySelectorAll("main p")].map(({ innerHTML }) => innerHTML).join("\n");
    return [...(text.replace(/<code>.*?<.code>/g, "").match(/(?<![\w'])--[a-z-]+/g) ?? []), ...(text.match(/`|<code>smfit devices|\.cu file/g) ?? [])].filter((one) => !shown.includes(one));
  });
  assert.deepEqual(lacking, []);
}

function pageTest(name, search, body, { skip, ...options } = {}) {
  test(name, { skip }, async () => {
    const page = await browser.open(search, options);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    try {
      await body(page);
      await speaksOfThePage(page);
      assert.deepEqual(faults, []);
    } finally {
      await page.close();
    }
  });
}

pageTest("it opens on an example, follows typing, and keeps each origin through Back and a reload", "", async (page) => {
  await says(page, "#answer", /Occupancy 37.5%/);
  await type(page, "Registers", "33");
  await says(page, "#answer", /6 blocks, 48 of 64 warps/);
  await field(page, "Block").clear();
  await field(page, "Block").pressSequentially("128");
  await type(page, "Compare with", "a100");
  await equals(page, "query --gpu h100 --gpu a100 --block 128 --regs 33");
  await says(page, "#command", /smfit query --gpu H100 --gpu a100 --block 128 --regs 33/);
  assert.match(await page.locator("#spoken").textContent(), /H100.*Occupancy.*A100.*Occupancy/);
  await reload(page);
  await holds(page, "GPU", "H100", "example");
  await holds(page, "Block", "128", "");
  await go(page, -2);
  await equals(page, "query --gpu h100 --block 256 --regs 33");
});

pageTest("an example never overrides a file, and each paste is a new file", "", async (page) => {
  await paste(page, "pasted.txt", fixture("logs/ptxas-one-line.txt"));
  await holds(page, "Registers", "57", "from pasted.txt");
  await equals(page, "query --from pasted.txt --gpu h100 --block 256");
  await type(page, "Registers", "40");
  await holds(page, "Registers", "40", "file: 57");
  await paste(page, "pasted-2.txt", logOf("second", 99, "sm_75"));
  await equals(page, "query --from pasted-2.txt --gpu sm_75 --block 256");
  await says(page, "#notices", /Set aside: Registers 40/);
  await press(page, "Put back");
  await equals(page, "query --from pasted-2.txt --gpu sm_75 --block 256 --regs 40");
  await press(page, "file: 99");
  await holds(page, "Registers", "99", "from pasted-2.txt");
});

pageTest("a profile that names no GPU asks for one", "?gpu=h100&block=256&regs=72", async (page) => {
  await add(page, ["report.txt", fixture("reports/ncu-text-headless-230k.txt")]);
  await fails(page, /“GPU”: name the one/);
  await says(page, "#remarks", /names no GPU, only 78 SMs/);
  assert.equal(await field(page, "GPU").getAttribute("aria-invalid"), "true");
  await type(page, "GPU", "t4");
  await says(page, "#answer", /ran on a GPU with 78 SMs/);
  await press(page, "NVIDIA H20");
  await holds(page, "Registers", "255", "from report.txt");
  await equals(page, "query --from report.txt --gpu h20");
});

pageTest("files are replaced, removed and brought back without a trace of one another", "", async (page) => {
  const nsys = ["report.txt", fixture("reports/nsys-gpu-trace.txt")];
  await add(page, nsys);
  const first = await rows(page);
  await equals(page, `query --from report.txt --kernel ${first[0]}`);
  await type(page, "Block", "64");
  await add(page, ["report.txt", fixture("h100/raw.csv")]);
  await holds(page, "GPU", "NVIDIA H100 80GB HBM3", "from report.txt");
  await equals(page, "query --from report.txt --kernel fill_dynamic");
  await add(page, "built/grown.cubin");
  await says(page, "#notices", /cuobjdump -res-usage/);
  await press(page, "Remove report.txt");
  await equals(page, "query --gpu h100 --block 256");
  assert.equal(await page.locator("#notices").textContent(), "");
  await go(page, -2);
  writeFileSync(join(directory, nsys[0]), nsys[1]);
  assert.deepEqual(await rows(page), first);
  await equals(page, `query --from report.txt --kernel ${first[0]} --block 64`);
  await reload(page);
  await fails(page, /report.txt, which a link does not carry/);
  await add(page, nsys);
  await equals(page, `query --from report.txt --kernel ${first[0]} --block 64`);
});

pageTest("a typed GPU stays, and arguments go with their kernel", "", async (page) => {
  await type(page, "GPU", "a100");
  await add(page, "recording.json", "built/transpose.ptx");
  await pick(page, "transpose #1");
  await holds(page, "GPU", "a100", "file: NVIDIA H100 80GB HBM3");
  await type(page, "Arguments", "_,_,64,64");
  const files = "--from recording.json --from transpose.ptx";
  await equals(page, `query ${files} --gpu a100 --kernel transpose --args _,_,64,64`, "");
  await says(page, "#answer .verdict >> nth=0", /Wrong/);
  await pick(page, "transpose #2");
  await press(page, "Use NVIDIA H100 80GB HBM3");
  await equals(page, `query ${files} --kernel transpose --nth 2`, "");
  await press(page, "Remove transpose.ptx");
  await equals(page, "query --from recording.json --kernel transpose --nth 2");
});

pageTest("a recording opens on its wrong launch once it has its PTX", "", async (page) => {
  const recording = JSON.parse(fixture("recording.json"));
  recording.launches.length = 2;
  recording.launches[0].arguments[2] = "41000000"; // 65 wide, for 64 threads
  await add(page, ["run.json", JSON.stringify(recording)]);
  await add(page, "built/transpose.ptx");
  assert.deepEqual(await rows(page), ["transpose #2", "transpose #1"]);
  await says(page, "#rows label >> nth=0", /wrong[^]*argument 3 = 65/);
  await equals(page, "query --from run.json --from transpose.ptx --nth 2", "");
  await add(page, "built/tile_sums.ptx");
  assert.deepEqual(await page.locator("#files b").allTextContents(), ["tile_sums.ptx"]);
});

pageTest("tune's best launch can be checked against the program's own", "", async (page) => {
  await add(page, "tuned.json", "built/transpose.ptx");
  await says(page, "#rows", /1.50 times as fast: block 8x32, grid 512x128/);
  await says(page, "#remarks", /Two launches were timed/);
  await press(page, "Check the tuned launch");
  await says(page, "#answer", /Same result as block 32x8, grid 128x512/);
  await holds(page, "Old block", "32x8", "from tuned.json");
  await equals(page, "query --from tuned.json --from transpose.ptx --kernel transpose --block 8x32 --grid 512x128 --dyn-smem 0", "");
});

pageTest("every kernel can be told apart and picked", "", async (page) => {
  const many = Array.from({ length: 250 }, (_, index) => logOf(`kernel${index}`, 16));
  await add(page, ["build.log", [logOf("twin", 32), logOf("twin", 64), logOf("_Z1fPi", 40), logOf("_Z1fPf", 80), logOf("f", 128), ...many].join("")]);
  for (const [label, options] of [["twin #2", "twin --nth 2"], ["f(float*)", "_Z1fPf"], ["f", "f --nth 1"]]) {
    await pick(page, label);
    await equals(page, `query --from build.log --gpu h100 --block 256 --kernel ${options}`);
  }
  await field(page, "Filter the kernels").fill("kernel249");
  await pick(page, "kernel249");
  await says(page, "#answer", /Read kernel249/);
});

pageTest("a link's kernel pattern is followed, or else refused", "?from=grown.log&kernel=til*&gpu=h100&block=128", async (page) => {
  await add(page, "built/grown.log");
  await equals(page, "query --from grown.log --kernel til* --gpu h100 --block 128");
  await follow(page, "?from=grown.log&kernel=orchard&gpu=h100&block=128");
  await add(page, "built/grown.log");
  await fails(page, /“orchard” is not exactly one/);
  await pick(page, "orchard::indexed");
  await equals(page, "query --from grown.log --kernel indexed --gpu h100 --block 128");
});

pageTest("the example's bug is found, cured by a button, and compared with an old launch", "", async (page) => {
  writeFileSync(join(directory, "smfit-example.ptx"), readFileSync(join(site, "smfit-example.ptx")));
  const query = "query --from smfit-example.ptx --gpu h100 --regs 8 --args 120000B,30000 --block 1024 --grid";
  await press(page, "See a launch bug");
  await says(page, "#answer section >> nth=0", /Wrong[^]*29,696 to 29,999[^]*scale.cu:4/);
  await equals(page, `${query} 29`, "");
  await press(page, "Use a grid of 30");
  await says(page, "#answer section >> nth=0", /Right: no thread has a fault/);
  await type(page, "Old grid", "118");
  await type(page, "Old block", "256");
  await reload(page);
  await says(page, "#answer", /Same result as block 256, grid 118/);
  await equals(page, `${query} 30`, "--old-block 256 --old-grid 118");
});

pageTest("each fix is a button that leads to a launch that runs", "", async (page) => {
  for (const options of ["block=1024&regs=80", "block=256&smem=100K", "block=64&dyn-smem=99K&no-opt-in", "block=32&cluster=32&grid=33", "block=64&grid=9999&cooperative"]) {
    await follow(page, `?gpu=h100&${options}`);
    await press(page, "Apply the fix");
    assert.doesNotMatch(await textOf(page, "#answer"), /Cannot launch/, options);
  }
  for (const options of ["block=256&dyn-smem=300K", "block=2048&dyn-smem=99K", "command=recommend&dyn-smem=99K"]) {
    await follow(page, `?gpu=h100&${options}`);
    await says(page, "#answer", /cudaFuncAttributeMaxDynamicSharedMemorySize/);
  }
});

pageTest("Check takes over the launch that Find gave, and Find is not narrowed by it", "", async (page) => {
  await type(page, "Problem size", "4096x4096");
  await add(page, "built/transpose.ptx");
  const options = "--from transpose.ptx --gpu h100 --problem 4096x4096";
  await equals(page, `recommend ${options}`);
  const [, block, grid] = /block (\w+), grid (\w+)/.exec(await textOf(page, "#answer .verdict"));
  await turnTo(page, "Check a launch");
  await holds(page, "Block", block, "recommended");
  await equals(page, `query ${options} --block ${block} --grid ${grid}`, "");
  await type(page, "Grid", "1");
  await turnTo(page, "Find a launch");
  await equals(page, `recommend ${options}`);
  await turnTo(page, "Check a launch");
  await holds(page, "Grid", "1", "");
  await type(page, "Block", "64");
  await turnTo(page, "Find a launch");
  await turnTo(page, "Check a launch");
  await equals(page, `query ${options} --block 64 --grid 1`, "");
  await turnTo(page, "Find a launch");
  await press(page, "Check this launch");
  await says(page, "#notices", /Set aside: Grid 1; Block 64\./);
  await turnTo(page, "Find a launch");
  await add(page, "recording.json");
  assert.ok(await field(page, "Check a launch").isChecked());
});

pageTest("a long recording is checked to its end, while the page answers and counts what is left", "", async (page) => {
  await drop(page, "products/run.json", "products/products.ptx");
  await page.locator("#progress", { hasText: /left to check/ }).waitFor();
  await page.locator("#answer .verdict").first().waitFor();
  assert.doesNotMatch(await page.locator("#peek").textContent(), /^(No fault|Right)/);
  await settled(page);
  const { stdout } = spawnSync(program, ["check", "--from", "run.json", "--from", "products.ptx", "--json"], { cwd: directory });
  const verdicts = JSON.parse(stdout).results.map(({ verdict }) => verdict);
  assert.deepEqual(verdicts.toSorted(), [...Array(7).fill("ok"), "wrong"]);
  await says(page, "#progress", /Of 8 launches: 1 wrong, 7 with no fault found/);
  await says(page, "#answer section >> nth=0", /launched at .*products.cu:\d+[^]*Wrong/);
  await page.locator("#rows label").last().click();
  await settled(page);
  await says(page, "#rows label >> nth=-1", /no fault found/);
  await says(page, "#peek", /1 wrong/);
});

pageTest("a wrong launch is found past the last row, and once a GPU is named", "", async (page) => {
  const { launches, ...recording } = JSON.parse(fixture("recording.json"));
  const sized = (width, index) => ({ ...launches[0], time_us: 1000 - index, arguments: launches[0].arguments.with(2, width), dynamic_smem: index });
  const many = Array.from({ length: 230 }, (_, index) => sized(index === 229 ? "41000000" : launches[0].arguments[2], index));
  await add(page, ["run.json", JSON.stringify({ ...recording, gpu: undefined, compute_capability: undefined, launches: many })], "built/transpose.ptx");
  await says(page, "#progress", /230 not checked; name a GPU/);
  await type(page, "GPU", "h100");
  await says(page, "#rows label >> nth=0", /transpose #230[^]*wrong/);
  await says(page, "#answer .verdict >> nth=0", /Wrong/);
});

pageTest("a button's launch goes with its file", "", async (page) => {
  await add(page, "tuned.json", "built/transpose.ptx");
  await press(page, "Check the tuned launch");
  await holds(page, "Block", "8x32", "file: 32x8");
  await press(page, "Remove tuned.json");
  await add(page, ["other.log", logOf("other", 40)]);
  await turnTo(page, "Check a launch");
  assert.notEqual(await field(page, "Block").inputValue(), "8x32");
  assert.notEqual(await field(page, "Grid").inputValue(), "512x128");
});

pageTest("the picked kernel and its values stay when a log is added or the PTX is built again", "", async (page) => {
  const ptx = fixture("products/products.ptx").toString();
  await add(page, ["a.ptx", ptx]);
  await pick(page, "scale");
  await turnTo(page, "Check a launch");
  await type(page, "Block", "64");
  await type(page, "Arguments", "400B,100");
  await add(page, ["a.log", logOf("product", 32) + logOf("scale", 24)]);
  await holds(page, "Registers", "24", "from a.log");
  await add(page, ["a.ptx", `${ptx}\n`]);
  await says(page, "#notices", /Closed a.log/);
  await holds(page, "Registers", "", "");
  await holds(page, "Arguments", "400B,100", "");
  await says(page, "#answer h2 >> nth=0", /scale at block 64/);
  await add(page, "products/run.json");
  await add(page, ["a.log", logOf("product", 32) + logOf("scale", 24)]);
  assert.deepEqual(await page.locator("#files b").allTextContents(), ["a.ptx", "run.json", "a.log"]);
});

pageTest("the list has each GPU's own build, and each file's own shares", "", async (page) => {
  await add(page, ["all.log", ["a", "b"].map((name) => logOf(name, 40, "sm_86") + logOf(name, 32, "sm_80") + logOf(name, 72)).join("")]);
  for (const [gpu, registers] of [["a100", "32"], ["rtx3090", "40"], ["h100", "72"]]) {
    await type(page, "GPU", gpu);
    await says(page, "#rows label >> nth=0", new RegExp(`${registers} registers`));
    await holds(page, "Registers", registers, "from all.log");
  }
  await add(page, "h100/raw.csv");
  const [, share] = /([\d.]+%) of the time/.exec(await textOf(page, "#rows label >> nth=0"));
  await add(page, "h100/raw.csv", "recording.json");
  await page.locator("#rows label", { hasText: `${share} of the time` }).filter({ hasText: "in raw.csv" }).first().click();
  await settled(page);
  assert.equal(await page.locator("#block-origin").textContent(), "from raw.csv");
});

pageTest("a chart's block keeps the launch whole", "", async (page) => {
  for (const [options, grid] of [["block=256&grid=100&problem=25600", "200"], ["block=1024&grid=264&cooperative", "2112"]]) {
    await follow(page, `?gpu=h100&${options}`);
    await page.locator(".chart .title").first().click();
    const set = await page.locator('[data-set^="block=128&"]').getAttribute("data-set");
    assert.equal(new URLSearchParams(set).get("grid"), grid);
  }
  await follow(page, "?command=recommend&gpu=h100&problem=4000x4000&cooperative");
  const map = page.locator(".chart").first();
  await map.locator("svg").focus();
  const heightAfter = async (key) => {
    await page.keyboard.press(key);
    return (await map.locator(".selected").boundingBox()).y;
  };
  assert.ok((await heightAfter("ArrowUp")) < (await heightAfter("ArrowDown")));
  await page.keyboard.press("Enter");
  await settled(page);
  await says(page, "#answer .verdict >> nth=0", /Occupancy/);
});

pageTest("the first example's registers stay out of the user's problem, and the link says what is an example", "", async (page) => {
  await type(page, "Block", "128");
  await follow(page, new URL(page.url()).search);
  await holds(page, "Registers", "72", "example");
  await turnTo(page, "Find a launch");
  await type(page, "Problem size", "1e6");
  await equals(page, "recommend --gpu h100 --problem 1000000");
});

pageTest("the example works on an old GPU, after a look at Find, and after a failed fetch", "", async (page) => {
  await page.route("**/smfit-example.ptx", (route) => route.fulfill({ status: 503, body: "busy" }), { times: 1 });
  await press(page, "See a launch bug");
  await fails(page, /could not be fetched/);
  await press(page, "See a launch bug");
  await turnTo(page, "Find a launch");
  await turnTo(page, "Check a launch");
  await type(page, "GPU", "GTX 1080");
  await says(page, "#answer section >> nth=0", /Wrong[^]*29,696 to 29,999/);
  await type(page, "Grid", "1000");
  await type(page, "Problem size", "1000000");
  await says(page, "#answer section >> nth=0", /Unknown[^]*at most 3.1% of “Problem size”/);
});

pageTest("on a phone, the worst verdict is the one that is pinned", "?gpu=h100&gpu=t4&block=256&dyn-smem=99K", async (page) => {
  await says(page, "#peek", /Cannot launch.*T4/);
  await follow(page, "?gpu=h100&block=256&grid=44&problem=25600");
  await says(page, "#peek", /covers only 44%/);
}, { viewport: { width: 360, height: 740 } });

pageTest("charts draw the launch that the text names", "", async (page) => {
  for (const options of ["1000000&grid-stride", "1920x1080&cooperative", "100000&cluster=8"]) {
    await follow(page, `?command=recommend&gpu=h100&problem=${options}`);
    const [, grid] = /grid (\w+)/.exec(await textOf(page, "#answer .verdict"));
    assert.match(await page.locator("#answer").textContent(), new RegExp(`How grid ${grid} covers[^]*${Number(grid.split("x")[0]).toLocaleString("en")} blocks`));
  }
  await follow(page, "?gpu=t4&block=256&cluster=2");
  assert.equal(await page.locator(".ring").count(), 0);
  await follow(page, "?command=recommend&gpu=h100&gpu=t4&dyn-smem=99K");
  await says(page, "#answer section >> nth=0", /No one launch runs on every GPU/);
});

pageTest("a chart shows its values, and only its button or Enter changes the question", "?gpu=h100&block=32x8&regs=72", async (page) => {
  const [blocks, registers] = await page.locator(".chart").all();
  await registers.locator(".title").click();
  const { x, y, width, height } = await page.locator('[data-set="regs=64"]').boundingBox();
  await page.mouse.click(x + width / 2, y + height / 2);
  assert.match(await registers.locator(".readout").innerText(), /64 registers: 50%, 4 blocks/);
  await holds(page, "Registers", "72", "from the link");
  await press(page, "Set Registers to 64");
  await blocks.locator("svg").focus();
  await page.keyboard.press("ArrowRight");
  assert.match(await blocks.locator(".readout").innerText(), /288 threads/);
  await page.keyboard.press("Enter");
  await settled(page);
  await equals(page, "query --gpu h100 --block 32x9 --regs 64");
});

pageTest("the keyboard alone gets from a problem size to code", "", async (page) => {
  await field(page, "Check a launch").focus();
  for (const key of ["ArrowRight", "Tab", "Tab"]) await page.keyboard.press(key);
  await page.keyboard.type("1920x1080");
  await settled(page);
  await page.getByRole("button", { name: "Copy" }).first().press("Enter");
  await page.getByText("Copied").waitFor();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /dim3 block\(.*\n.*dim3 grid/);
}, { permissions: ["clipboard-read", "clipboard-write"], skip: isFirefox && "needs Chromium's clipboard permissions" });

pageTest("a link's stray parameters are named, and the form agrees with the answer", "?gpu=h100&gpu=t4&gpu=a100&block=64&block=128&utm_source=x&no-opt-in=off&dyn-smem=50K", async (page) => {
  await says(page, "#notices", /gpu=a100, block=128, utm_source=x/);
  await holds(page, "Block", "64", "from the link");
  await equals(page, "query --gpu h100 --gpu t4 --block 64 --dyn-smem 50K");
});

pageTest("a bad value is marked in colour from the start, and moves no field", "?gpu=h100&block=256&regs=7x", async (page) => {
  const border = (label) => field(page, label).evaluate((input) => getComputedStyle(input).borderColor);
  await fails(page, /“Registers”: '7x'/);
  assert.notEqual(await border("Registers"), await border("Block"));
  await type(page, "Registers", "");
  const place = await page.locator("#more").boundingBox();
  await type(page, "Compare with", "rtx 9999");
  await fails(page, /unknown GPU/);
  assert.equal(await field(page, "Compare with").getAttribute("aria-invalid"), "true");
  assert.deepEqual(await page.locator("#more").boundingBox(), place);
});

pageTest("a file that cannot be read is told what would do", "", async (page) => {
  const source = fixture("sources/transpose.cu");
  for (const [file, remedy] of [[["a.cu", source], /nvcc -ptx/], [["a.txt", source], /nvcc -ptx/], [["a.json", '{"a": 1}'], /nor from smfit tune/],
    ["reports/devicequery-two-gpus.txt", /lists GPUs and no kernels$/], [["a.gz", gzipSync(source).subarray(0, 40)], /damaged/]]) {
    await add(page, file);
    await says(page, "#notices", remedy);
    await speaksOfThePage(page);
  }
  for (const file of ["reports/nsys-stats.txt", "logs/ptxas-truncated.txt", "logs/nvlink-12.0-one-arch.txt", "recording.json"]) {
    await add(page, file);
    await says(page, "#files", new RegExp(basename(file)));
    await speaksOfThePage(page);
  }
});

pageTest("gzip is known by its content, in any number of members", "", async (page) => {
  const trace = gunzipSync(fixture("h100/trace.json.gz"));
  const halves = Buffer.concat([gzipSync(trace.subarray(0, 999)), gzipSync(trace.subarray(999))]);
  for (const file of [["packed.json", gzipSync(trace)], ["plain.json.gz", trace], ["halves.gz", halves]]) {
    await add(page, file);
    const pick = new URL(page.url()).searchParams;
    await equals(page, ["query", "--from", file[0], "--kernel", pick.get("kernel"), "--nth", pick.get("nth") ?? "1"]);
  }
});

pageTest("text that is typed into the paste box is read by its button", "", async (page) => {
  await field(page, "Paste a log, report or PTX").fill(logOf("typed", 57));
  await press(page, "Read");
  await holds(page, "Registers", "57", "from pasted.txt");
});

pageTest("nothing that is typed or dropped is lost while the library loads", "", async (page) => {
  const release = browser.holdLibrary();
  await page.goto(`${browser.base}?gpu=h100&block=256`, { waitUntil: "domcontentloaded" });
  await says(page, "#answer", /Loading/);
  await field(page, "GPU").fill("a100");
  await drop(page, "recording.json");
  await drop(page, "built/transpose.ptx");
  release();
  await settled(page);
  await equals(page, "query --from recording.json --from transpose.ptx --kernel stage --gpu a100");
  await says(page, "#files", /recording.json[^]*transpose.ptx/);
});

pageTest("markup in an address or a file stays text", "?gpu=<img src=x>&block=32&<i>=1", async (page) => {
  await says(page, "#notices", /<i>=1/);
  await type(page, "GPU", "h100");
  await add(page, ["<i>.log", logOf("<img/src=x>", 40) + logOf("<i>", 32)]);
  await says(page, "#answer", /<img\/src=x> for sm_90 from <i>.log/);
  assert.equal(await page.locator("img, i").count(), 0);
});

pageTest("the form answers keys while the library works, and only the last question is answered", "", async (page) => {
  await press(page, "See a launch bug");
  const shown = await page.evaluate(async () => {
    const seen = [];
    new MutationObserver(() => seen.push(document.querySelector("#answer h2").textContent)).observe(document.querySelector("#spoken"), { childList: true });
    const grid = document.querySelector("#grid");
    for (const value of ["3", "31", "310"]) {
      grid.value = value;
      grid.dispatchEvent(new Event("input", { bubbles: true }));
      seen.push(`${new URL(location).searchParams.get("grid")} busy=${document.body.ariaBusy}`);
    }
    while (document.body.ariaBusy === "true") await new Promise(requestAnimationFrame);
    return seen;
  });
  assert.deepEqual(shown, ["3 busy=true", "31 busy=true", "310 busy=true", "scale at block 1024, grid 310, on H100 80GB HBM3"]);
});

pageTest("a large file does not freeze the page", "", async (page) => {
  const frames = await page.evaluate(async (log) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["make: nothing to see here\n".repeat(400_000), log], "long.log"));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
    let count = 0;
    for (; document.body.ariaBusy === "true"; ++count) await new Promise(requestAnimationFrame);
    return count;
  }, logOf("last", 40));
  assert.ok(frames > 2);
  await holds(page, "Registers", "40", "from long.log");
});

for (const viewport of [{ width: 360, height: 740 }, { width: 1366, height: 700 }]) {
  pageTest(`at ${viewport.width} px the file box and the answer stay in view, and every field has a label`, "?gpu=h100&gpu=t4&block=256&regs=72", async (page) => {
    const isInView = async (selector) => {
      const box = await page.locator(selector).first().boundingBox();
      return box !== null && box.y >= 0 && box.y + box.height <= viewport.height + 1;
    };
    assert.ok(await isInView("#file"));
    await page.getByText("More options").click();
    await page.locator("#barriers").fill("16");
    await settled(page);
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
    assert.ok((await isInView(".verdict")) || ((await isInView("#peek")) && (await textOf(page, "#peek")).startsWith("Occupancy")));
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= viewport.width);
    const unlabelled = (all) => all.filter((one) => !one.labels.length && !one.ariaLabel).map((one) => one.name);
    assert.deepEqual(await page.locator("input, select, textarea").evaluateAll(unlabelled), []);
  }, { viewport });
}

function* randomQuestions(count) {
  let state = 15;
  const any = (...values) => values[(state = (state * 48271) % 2147483647) % values.length];
  const gpu = () => ["gpu", any("h100", "rtx4090", "a100", "b200", "t4", "gtx 650 ti", "8.6", "sm_120", "orin")];
  while (count-- > 0) {
    const command = any("query", "query", "recommend");
    const settings = [
      gpu(),
      ["block", command === "query" ? any("32", "100", "256", "32x8", "8x8x8", "1024", "2048") : ""],
      ["problem", any("", "1000000", "1920x1080", "300x200x50", "6000000000")],
      ["regs", any("", "16", "33", "64", "72", "168", "255")],
      ["smem", any("", "", "1000", "40K")],
      ["dyn-smem", any("", "", "8K", "100K", "230.40 Kbyte", "5G")],
      any(["gpu", ""], ["gpu", ""], gpu()),
      any(["cluster", ""], ["cluster", "2"], ["carveout", "25"], ["barriers", "4"]),
    ];
    yield { command, settings: settings.filter(([, value]) => value) };
  }
}

pageTest("its answers to random questions equal the command's", "", async (page) => {
  for (const { command, settings } of randomQuestions(60)) {
    await follow(page, `?${new URLSearchParams([["command", command], ...settings])}`);
    await equals(page, [command, ...settings.flatMap(([name, value]) => [`--${name}`, value])]);
    await speaksOfThePage(page);
  }
});

test("it asks only for its own files, which take at most 900 KiB compressed", () => {
  const files = readdirSync(site);
  const asked = new Set(browser.requests.map((request) => request.replace("GET /some/path/", "").replace(/\?.*/, "")));
  assert.deepEqual([...asked].filter((name) => name && !files.includes(name)), []);
  assert.ok(gzippedSiteBytes() <= 900 * 1024);
});
