// The files that questions name, and what the library finds in them. All stay at hand, for Back.
import { find, list } from "./library.js";
import type { Choice, Failure, HeldFile, Listing, Pick } from "./protocol.js";
import { exampleGpu, type NamedFile, type Question } from "./question.js";
import { checkSize } from "./unpack.js";

const contents = new Map<string, Blob>();
const listings = new Map<string, Listing | Failure>();
const matches = new Map<string, Pick | Failure>();

const keyOf = (files: readonly NamedFile[], pick?: Pick) => JSON.stringify([files.map(({ key }) => key), pick]);

export const isExample = ({ key }: NamedFile) => key === "example";
export const isMissing = (file: NamedFile) => !contents.has(file.key) && !isExample(file);

export async function held(files: readonly NamedFile[]): Promise<HeldFile[]> {
  for (const { key, name } of files.filter((file) => isExample(file) && !contents.has(file.key))) {
    contents.set(key, await (await fetch(name)).blob());
  }
  return files.map((file) => ({ ...file, content: contents.get(file.key) ?? new Blob() }));
}

export async function listingOf(files: readonly NamedFile[]): Promise<Listing | Failure> {
  const listing = listings.get(keyOf(files)) ?? (await list(await held(files), exampleGpu));
  listings.set(keyOf(files), listing);
  return listing;
}

export async function choicesIn(files: readonly NamedFile[]): Promise<Choice[]> {
  const listing = await listingOf(files);
  return "error" in listing ? [] : listing.choices;
}

/** Throws if it has no kernels. It is copied, as the next build may overwrite it. */
export async function hold(file: File): Promise<NamedFile> {
  checkSize(file.size, file.name);
  const named = { name: file.name, key: `${String(Date.now())} ${String(Math.random())}` };
  contents.set(named.key, new Blob([await file.arrayBuffer()]));
  const listing = await listingOf([named]);
  if (!("error" in listing) && listing.choices.length > 0) return named;
  contents.delete(named.key);
  throw new Error("error" in listing ? listing.error : (listing.warnings[0] ?? `${file.name}: it has no kernels`));
}

/** An earlier file stays only if it tells of one kernel with a new one, as PTX does with a recording. */
export async function joined(earlier: readonly NamedFile[], added: NamedFile[]): Promise<NamedFile[]> {
  const isCode = async (file: NamedFile) => (await choicesIn([file])).some(({ hasCode }) => hasCode);
  const addedKinds = await Promise.all(added.map(isCode));
  const kept = [];
  for (const file of earlier) {
    if (isMissing(file) || added.some(({ name }) => name === file.name) || addedKinds.includes(await isCode(file))) continue;
    if ((await choicesIn([file, ...added])).some(({ files }) => files.length > 1 && files.includes(file.name))) kept.push(file);
  }
  return [...kept, ...added];
}

export const isPicked = (choice: Pick, pick: Pick) => choice.pattern === pick.pattern && choice.nth === pick.nth;

/** What is known so far of a question's files. */
export function lookUp({ files, pick }: Question): { listing?: Listing; choice?: Choice } {
  const listing = listings.get(keyOf(files));
  if (!listing || "error" in listing) return {};
  const match = matches.get(keyOf(files, pick)) ?? pick;
  const choice = "error" in match ? undefined : listing.choices.find((one) => isPicked(one, match));
  return { listing, choice: choice ?? (pick.pattern || pick.nth ? undefined : listing.choices[0]) };
}

/** Lets lookUp find the kernel, or throws the reason why there is none. */
export async function resolve(question: Question): Promise<void> {
  const { files, pick } = question;
  const missing = files.filter(isMissing).map(({ name }) => name);
  if (missing.length > 0) {
    throw new Error(`This question is about ${missing.join(" and ")}, which a link does not carry. Add that again, or remove it.`);
  }
  if (files.length === 0) return;
  const listing = await listingOf(files);
  if ("error" in listing) throw new Error(listing.error);
  if (!lookUp(question).choice) matches.set(keyOf(files, pick), await find(await held(files), exampleGpu, pick));
  if (!lookUp(question).choice) throw new Error(`The link's “${pick.pattern}” is not exactly one of these kernels. Pick one.`);
}
