// The worker's calls as promises. It replies in order.
import type { Answer, Catalogue, Command, Failure, HeldFile, Listing, Pick, Request, Setting } from "./protocol.js";

const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
const waiting: ((reply: unknown) => void)[] = [];
worker.addEventListener("message", ({ data }) => waiting.shift()?.(data));
worker.addEventListener("error", () => waiting.shift()?.({ error: "The library could not be loaded" }));

function send<Reply>(request: Request): Promise<Reply | Failure> {
  worker.postMessage(request);
  return new Promise((resolve) => waiting.push(resolve as (reply: unknown) => void));
}

export const catalogue = () => send<Catalogue>({ call: "catalogue", files: [] });
export const ask = (call: Command, files: HeldFile[], settings: Setting[]) => send<Answer>({ call, files, settings });
/** A choice names a GPU if it ran on one, or if `gpu` cannot load it. */
export const list = (files: HeldFile[], gpu: string) => send<Listing>({ call: "list", files, gpu, checkingMs: 3000 });
export const find = (files: HeldFile[], gpu: string, pick: Pick) => send<Pick>({ call: "find", files, gpu, ...pick });
