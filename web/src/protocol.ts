// The calls of bindings.cpp.

export type Command = "query" | "check" | "recommend";
/** An option without its dashes, and its value. */
export type Setting = [name: string, value: string];
/** By option. An empty value stands for none. */
export type Values = Readonly<Partial<Record<string, string>>>;

export interface Option {
  name: string;
  /** Empty for a flag, a|b|c for a choice, or else a word such as BYTES. */
  kind: string;
  help: string;
  group: string;
}

export interface Catalogue {
  gpus: string[];
  style: string;
  options: Record<Command, Option[]>;
}

export interface Answer {
  /** A whole document, in which the library has escaped all text. */
  html: string;
  commandLine: string;
  ok: boolean;
  used: Values;
  advised: Values;
}

export interface Pick {
  pattern: string;
  nth: string;
}

/** ListedChoice of <smfit/form.hpp>. */
export interface Choice extends Pick {
  label: string;
  details: string;
  finding: string;
  verdict: "" | "ok" | "wrong" | "unknown";
  hasCode: boolean;
  hasLaunch: boolean;
  hasArguments: boolean;
  isProfiled: boolean;
  files: string[];
  resourcesFile: string;
  stated: Values;
  best: Values;
  tuningNotes: string[];
  likelyGpus: string[];
}

export interface Checked extends Pick {
  verdict: "ok" | "wrong" | "unknown";
  finding: string;
}

export interface Listing {
  choices: Choice[];
  warnings: string[];
}

export interface Failure {
  error: string;
}

export interface HeldFile {
  key: string;
  name: string;
  content: Blob;
}

export type Request = { files: HeldFile[] } & (
  | { call: "catalogue" }
  | { call: "list"; gpu: string }
  | { call: "checkAll"; gpu: string; sms: string }
  | ({ call: "find"; gpu: string } & Pick)
  | { call: Command; settings: Setting[] }
);
