// The one value from which the form, the address and the answer are drawn, and all that can change it.
// What a file says is not in it: that comes with the picked Choice, and holds wherever nothing is given.
import type { Catalogue, Choice, Option, Pick, Setting, Values } from "./protocol.js";

export type Tab = "query" | "recommend";
/** "advice" is a launch that was taken over from the other tab, and "button" a value that a button set. */
export type Origin = "typed" | "link" | "example" | "advice" | "button";

export interface Given {
  value: string;
  origin: Origin;
}

/** A link has only the name. The key tells a file from a later one of that name. */
export interface NamedFile {
  name: string;
  key: string;
}

export interface Question {
  readonly tab: Tab;
  /** By Field.key. */
  readonly given: ReadonlyMap<string, Given>;
  readonly files: readonly NamedFile[];
  readonly pick: Pick;
  /** The user has not picked, so the page may turn to a launch that it finds wrong. */
  readonly isPickOpen?: boolean;
}

/** A new question, and the user's values that it had to leave behind. */
export interface Change {
  question: Question;
  setAside?: Values;
}

export interface Field extends Option {
  /** The option's name, unless two fields share that. */
  key: string;
  tabs: Tab[];
  /** Only `check` takes it in the query's tab. */
  isForCheck: boolean;
}

export function fieldsIn({ options }: Catalogue): Field[] {
  const takes = (command: Option[], { name }: Option) => command.some((option) => option.name === name);
  return [...options.check, ...options.recommend.filter((option) => !takes(options.check, option))]
    .filter(({ name }) => !["from", "kernel", "nth"].includes(name))
    .flatMap((option): Field[] => {
      const tabs: Tab[] = takes(options.check, option) ? ["query"] : [];
      if (takes(options.recommend, option)) tabs.push("recommend");
      const field = { ...option, key: option.name, tabs, isForCheck: !takes(options.query, option) };
      if (option.name === "gpu") return [field, { ...field, key: "compare" }];
      // A grid to check must not narrow the search for a better one.
      if (option.name !== "grid") return [field];
      return [{ ...field, tabs: ["query"] }, { ...field, key: "fixed-grid", tabs: ["recommend"], help: "A grid that is settled" }];
    });
}

export const exampleGpu = "H100";
const noPick = { pattern: "", nth: "" };
const empty: Question = { tab: "query", given: new Map(), files: [], pick: noPick };

export function withValues(question: Question, values: Values, origin: Origin): Question {
  const given = new Map(question.given);
  for (const [key, value] of Object.entries(values)) {
    if (value) given.set(key, { value, origin });
    else given.delete(key);
  }
  return { ...question, given };
}

export const firstExample = withValues(empty, { gpu: exampleGpu, block: "256", regs: "72" }, "example");

/** The launch in static/scale.cu, whose PTX is from `nvcc -ptx -lineinfo`, with its target lowered to suit any GPU. */
export const bugExample = withValues(
  { ...empty, files: [{ name: "smfit-example.ptx", key: "example" }] },
  { gpu: exampleGpu, block: "1024", grid: "29", args: "120000B,30000", regs: "8" },
  "example",
);

const isUsers = ({ origin }: Given) => origin === "typed" || origin === "link";

function without(question: Question, leaves: (key: string, given: Given) => boolean): Required<Change> {
  const left = [...question.given].filter(([key, given]) => leaves(key, given));
  return {
    question: { ...question, given: new Map([...question.given].filter((entry) => !left.some(([key]) => key === entry[0]))) },
    setAside: Object.fromEntries(left.filter(([, given]) => isUsers(given)).map(([key, { value }]) => [key, value])),
  };
}

/** Turns to another kernel, or to none. Nothing that was meant for the last one may override it. */
export function withChoice(question: Question, files: readonly NamedFile[], choice: Choice | undefined, fields: Field[], earlier?: Choice): Change {
  const stated = choice?.stated ?? {};
  const hasOwnGpu = stated.gpu !== undefined || choice?.isProfiled === true;
  // As when its file was built again, or a log was added.
  const isSameKernel = files !== question.files && choice !== undefined && choice.pattern === earlier?.pattern;
  const stays = (key: string, { origin }: Given) => {
    const field = fields.find((one) => one.key === key);
    if (origin === "button") return isSameKernel && question.files.every((file) => files.includes(file)) && stated[key] === earlier.stated[key];
    if (origin === "example" || origin === "advice") return false;
    if (isSameKernel && stated[key] === earlier.stated[key]) return true;
    if (field?.group === "GPU") return origin === "typed" || files === question.files || key === "compare" || !hasOwnGpu;
    if (key in stated || choice?.hasLaunch) return false;
    const isAboutKernel = field?.group === "Kernel" || key.startsWith("old-");
    return !isAboutKernel || (origin === "typed" && question.files.length === 0);
  };
  const pick = choice ? { pattern: choice.pattern, nth: choice.nth } : noPick;
  const { question: kept, setAside } = without({ ...question, files, pick }, (key, given) => !stays(key, given));
  const lacking = Object.entries({ gpu: hasOwnGpu ? "" : exampleGpu, block: stated.block ? "" : "256" }).filter(([key]) => !kept.given.has(key));
  return { question: withValues(kept, Object.fromEntries(lacking), "example"), setAside };
}

/** Checks a launch that a button offers. */
export function withOffer(question: Question, values: Values): Change {
  if (question.tab === "query") return { question: withValues(question, values, "button") };
  const { question: kept, setAside } = without(question, (key, { value }) => key in values && values[key] !== value);
  return { question: toQuery(kept, values), setAside };
}

/** The advised launch fills in what is not given. */
export function toQuery(question: Question, advised: Values): Question {
  const isFree = (key: string) => [undefined, "example"].includes(question.given.get(key)?.origin);
  return withValues({ ...question, tab: "query" }, Object.fromEntries(Object.entries(advised).filter(([key]) => isFree(key))), "advice");
}

/** Whether the other tab's launch would take the place of one that is the user's or a file's. */
export function hasOwnLaunch({ given, files }: Question, choice: Choice | undefined): boolean {
  const origin = given.get("block")?.origin;
  return choice?.hasLaunch === true || (origin !== undefined && origin !== "advice" && origin !== "example") || files.some(({ key }) => key === "example");
}

/** The first example's registers are no part of the user's own problem. */
export function toRecommend(question: Question): Change {
  const isOfFirstExample = (key: string, origin: Origin) => key === "regs" && origin === "example" && question.files.length === 0;
  return without({ ...question, tab: "recommend" }, (key, { origin }) => origin === "advice" || isOfFirstExample(key, origin));
}

export const valueOf = (question: Question, key: string) => question.given.get(key)?.value.trim() ?? "";

function settingsFrom(question: Question, fields: Field[], fallback: Values): Setting[] {
  return fields
    .filter(({ tabs }) => tabs.includes(question.tab))
    .map(({ key, name }): Setting => [name, valueOf(question, key) || (fallback[key] ?? "")]);
}

const pickSettings = ({ pattern, nth }: Pick): Setting[] => [["kernel", pattern], ["nth", nth]];

/** The library reads the file's other figures itself, but would take the GPU of its first launch. */
export function settingsOf(question: Question, fields: Field[], choice: Choice | undefined): Setting[] {
  const { gpu, sms } = choice?.stated ?? {};
  const hasOwnGpus = valueOf(question, "gpu") || valueOf(question, "compare");
  return [...pickSettings(choice ?? noPick), ...settingsFrom(question, fields, hasOwnGpus ? { gpu } : { gpu, sms })].filter(([, value]) => value);
}

export function addressOf(question: Question, fields: Field[]): string {
  const settings: Setting[] = [
    ["command", question.tab === "query" ? "" : question.tab],
    ...question.files.map(({ name }): Setting => ["from", name]),
    ...pickSettings(question.pick),
    ...settingsFrom(question, fields, {}),
    ["example", [...question.given].flatMap(([key, { origin }]) => (origin === "example" ? [key] : [])).join(" ")],
  ];
  // An empty first GPU keeps the second one second.
  return `?${new URLSearchParams(settings.filter(([name, value]) => value || (name === "gpu" && valueOf(question, "compare")))).toString()}`;
}

export function fromAddress(search: string, fields: Field[]): { question: Question; ignored: string[] } {
  const parameters = new URLSearchParams(search);
  const tab = parameters.get("command") === "recommend" ? "recommend" : "query";
  const names = parameters.getAll("from").filter(Boolean);
  const free = fields.filter(({ tabs }) => tabs.includes(tab));
  const values: Record<string, string> = {};
  const ignored = [];
  for (const [name, value] of parameters) {
    const field = free.find((one) => one.name === name && !(one.key in values));
    const isPick = names.length > 0 && ["kernel", "nth"].includes(name) && parameters.get(name) === value;
    if (field?.kind) values[field.key] = value;
    else if (field && /^(|1|true|on|yes)$/i.test(value)) values[field.key] = "1";
    else if (field && /^(0|false|off|no)$/i.test(value)) values[field.key] = "";
    else if (!isPick && name !== "from" && name !== "example" && !(name === "command" && [tab, "check"].includes(value))) ignored.push(`${name}=${value}`);
  }
  if (Object.keys(values).length + names.length === 0) return { question: tab === "query" ? firstExample : toRecommend(firstExample).question, ignored };
  const files = names.map((name) => bugExample.files.find((file) => file.name === name) ?? { name, key: "" });
  const pick = names.length > 0 ? { pattern: parameters.get("kernel") ?? "", nth: parameters.get("nth") ?? "" } : noPick;
  const examples = Object.entries(values).filter(([key]) => parameters.get("example")?.split(" ").includes(key));
  return { question: withValues(withValues({ ...empty, tab, files, pick }, values, "link"), Object.fromEntries(examples), "example"), ignored };
}
