// The files that questions name, and what the library finds in them. All stay at hand, for Back.
import { find, list } from "./library.js";
import type { Choice, Failure, HeldFile, Listing, Pick } from "./protocol.js";
import { exampleGpu, valueOf, type NamedFile, type Question } from "./question.js";
import { checkSize } from "./unpack.js";

const contents = new Map<string, Blob>();
const listings = new Map<string, Listing | Failure>();
/** By files alone: the listing for the GPU that they were last asked about on. */
const shown = new Map<string, Listing | Failure>();
const matches = new Map<string, Pick | Failure>();

const keyOf = (files: readonly NamedFile[], more?: Pick | string) => JSON.stringify([files.map(({ key }) => key), more]);

export const isExample = ({ key }: NamedFile) => key === "example";
export const isMissing = (file: NamedFile) => !contents.has(file.key) && !isExample(file);

export async function exampleFile(name: string): Promise<Blob> {
  const response = await fetch(name).catch(() => undefined);
  if (!response?.ok) throw new Error("The example could not be fetched. Check your connection, and try again");
  return response.blob();
}

export async function held(files: readonly NamedFile[]): Promise<HeldFile[]> {
  for (const { key, name } of files.filter((file) => isExample(file) && !contents.has(file.key))) {
    contents.set(key, await exampleFile(name));
  }
  return files.map((file) => ({ ...file, content: contents.get(file.key) ?? new Blob() }));
}

async function listingOf(files: readonly NamedFile[], gpu = exampleGpu): Promise<Listing | Failure> {
  const listing = listings.get(keyOf(files, gpu)) ?? (await list(await held(files), gpu));
  listings.set(keyOf(files, gpu), listing);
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

/** An earlier file stays if no new one takes its place, and it tells of one kernel with the others, as PTX does with a recording. */
export async function joined(earlier: readonly NamedFile[], added: NamedFile[]): Promise<NamedFile[]> {
  const kindOf = async (file: NamedFile) => {
    const choices = await choicesIn([file]);
    return choices.some(({ isProfiled }) => isProfiled) ? "profile" : choices.some(({ hasCode }) => hasCode) ? "code" : "log";
  };
  const present = earlier.filter((file) => !isMissing(file));
  const kinds = await Promise.all(present.map(kindOf));
  const replaced = new Set(await Promise.all(added.map(kindOf)));
  // A log is of the build that its PTX was of.
  if (replaced.has("code") && kinds.includes("code")) replaced.add("log");
  const others = present.filter((file, index) => !replaced.has(kinds[index] ?? "log") && added.every(({ name }) => name !== file.name));
  const choices = others.length > 0 ? await choicesIn([...others, ...added]) : [];
  const joint = choices.filter(({ files }) => added.some(({ name }) => files.includes(name)));
  return [...others.filter(({ name }) => joint.some(({ files }) => files.includes(name))), ...added];
}

export const isPicked = (choice: Pick, pick: Pick) => choice.pattern === pick.pattern && choice.nth === pick.nth;

/** What is known so far of a question's files. */
export function lookUp({ files, pick }: Question): { listing?: Listing; choice?: Choice } {
  const listing = shown.get(keyOf(files)) ?? listings.get(keyOf(files, exampleGpu));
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
  // Only a compiler's output has a build for each GPU.
  const hasBuilds = (await choicesIn(files)).some(({ isProfiled, stated }) => !isProfiled && stated.regs);
  const listing = await listingOf(files, (hasBuilds && valueOf(question, "gpu")) || exampleGpu);
  shown.set(keyOf(files), listing);
  if ("error" in listing) throw new Error(listing.error);
  if (!lookUp(question).choice) matches.set(keyOf(files, pick), await find(await held(files), exampleGpu, pick));
  if (!lookUp(question).choice) throw new Error(`The link's “${pick.pattern}” is not exactly one of these kernels. Pick one.`);
}
