// The worker's calls as promises. It replies in order.
import type { Answer, Catalogue, Checked, Command, Failure, HeldFile, Listing, Pick, Request, Setting } from "./protocol.js";
import { notLoaded } from "./wording.js";

const newWorker = () => new Worker(new URL("worker.js", import.meta.url), { type: "module" });
const worker = newWorker();
const waiting: ((reply: unknown) => void)[] = [];
worker.addEventListener("message", ({ data }) => waiting.shift()?.(data));
worker.addEventListener("error", () => waiting.shift()?.({ error: notLoaded }));

function send<Reply>(request: Request): Promise<Reply | Failure> {
  worker.postMessage(request);
  return new Promise((resolve) => waiting.push(resolve as (reply: unknown) => void));
}

export const catalogue = () => send<Catalogue>({ call: "catalogue", files: [] });
export const ask = (call: Command, files: HeldFile[], settings: Setting[]) => send<Answer>({ call, files, settings });
/** A choice names a GPU if it ran on one, or if `gpu` cannot load it. */
export const list = (files: HeldFile[], gpu: string) => send<Listing>({ call: "list", files, gpu });
export const find = (files: HeldFile[], gpu: string, pick: Pick) => send<Pick>({ call: "find", files, gpu, ...pick });

/** It tells of each launch, and then of the end. Returns what stops it. */
export function startChecks(files: HeldFile[], gpu: string, sms: string, tell: (news: Checked | Partial<Failure>) => void): () => void {
  const own = newWorker();
  own.addEventListener("message", ({ data }: MessageEvent<Checked | Partial<Failure>>) => { tell(data); });
  own.addEventListener("error", () => { tell({ error: notLoaded }); });
  own.postMessage({ call: "checkAll", files, gpu, sms } satisfies Request);
  return () => { own.terminate(); };
}
