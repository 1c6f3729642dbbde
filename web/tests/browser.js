// Serves the built page from a subdirectory, and opens it in Chromium, or with SMFIT_BROWSER=firefox in Firefox.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium, firefox } from "playwright-core";

export const root = join(import.meta.dirname, "../..");
export const site = join(root, "build-web/site");
export const isFirefox = process.env.SMFIT_BROWSER === "firefox";
const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm" };

export const gzippedSiteBytes = () => readdirSync(site).reduce((sum, name) => sum + gzipSync(readFileSync(join(site, name))).length, 0);

export async function startBrowser() {
  const requests = [];
  let delay = Promise.resolve();
  const server = createServer((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    const { pathname } = new URL(request.url, "http://localhost");
    const name = pathname.endsWith("/") ? "index.html" : basename(pathname);
    const content = pathname.startsWith("/some/path/") ? (name === "smfit.wasm" ? delay : Promise.resolve()).then(() => readFile(join(site, name))) : Promise.reject();
    content.then(
      (bytes) => response.writeHead(200, { "content-type": types[extname(name)] ?? "text/plain" }).end(bytes),
      () => response.writeHead(404).end(),
    );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const onPath = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();
  // This channel drives a stock Firefox, over WebDriver BiDi.
  const browser = await (isFirefox
    ? firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX ?? onPath("firefox") })
    : chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath("chromium") }));
  const base = `http://127.0.0.1:${server.address().port}/some/path/`;
  return {
    base,
    requests,
    /** The library is not served until the function that this returns is called. */
    holdLibrary() {
      let release;
      delay = new Promise((resolve) => (release = resolve));
      return release;
    },
    async open(search = "", options = {}) {
      const page = await browser.newPage({ viewport: { width: 1366, height: 768 }, ...options });
      await page.goto(base + search);
      await settled(page);
      return page;
    },
    async close() {
      await browser.close();
      server.close();
    },
  };
}

export const settled = (page) =>
  page.waitForFunction(() => document.body.ariaBusy === "false" && document.body.dataset.checking !== "true", null, { polling: 5, timeout: 180_000 });
