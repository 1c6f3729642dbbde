// Checks every launch of a recording, on a worker of its own, so that the page goes on answering.
import { held } from "./files.js";
import { startChecks } from "./library.js";
import type { Checked, Choice, Listing, Pick } from "./protocol.js";
import { valueOf, type Question } from "./question.js";

export interface Checks {
  readonly results: Map<string, Checked>;
  readonly launches: number;
  /** Why the rest will not be checked. */
  failure?: string;
  isDone: boolean;
}

const all = new Map<string, Checks>();
let running: { key: string; stop: () => void } | undefined;

const launchKey = ({ pattern, nth }: Pick) => `${nth || "1"} ${pattern}`;

function jobFor(question: Question, listing: Listing | undefined) {
  const launches = listing?.choices.filter(({ hasLaunch }) => hasLaunch) ?? [];
  const { gpu = "", sms = "" } = valueOf(question, "gpu") ? { gpu: valueOf(question, "gpu") } : (launches[0]?.stated ?? {});
  const key = JSON.stringify([question.files.map((file) => file.key), gpu, sms]);
  return launches.some(({ hasCode }) => hasCode) ? { key, gpu, sms, launches: launches.length } : undefined;
}

/** Absent if the files have no launch with its code. */
export function checksOf(question: Question, listing: Listing | undefined): Checks | undefined {
  const job = jobFor(question, listing);
  return job && (all.get(job.key) ?? { results: new Map(), launches: job.launches, isDone: false });
}

export const checkedIn = (checks: Checks | undefined, choice: Choice) => checks?.results.get(launchKey(choice));

/** Starts on this question's launches, and gives up any other's. */
export async function keepChecking(question: Question, listing: Listing | undefined, onNews: () => void): Promise<void> {
  const job = jobFor(question, listing);
  const files = job ? await held(question.files) : [];
  if (running && running.key !== job?.key) {
    running.stop();
    all.delete(running.key);
    running = undefined;
  }
  if (!job || all.has(job.key)) return;
  const checks: Checks = { results: new Map(), launches: job.launches, isDone: !job.gpu, failure: job.gpu ? undefined : "name a GPU to judge them on" };
  all.set(job.key, checks);
  if (checks.isDone) return;
  const stop = startChecks(files, job.gpu, job.sms, (news) => {
    if ("verdict" in news) checks.results.set(launchKey(news), news);
    else {
      Object.assign(checks, { isDone: true, failure: news.error });
      stop();
      running = undefined;
    }
    onNews();
  });
  running = { key: job.key, stop };
}

/** What the checks have come to, and its style. */
export function summaryOf({ results, launches, isDone, failure }: Checks): [text: string, style: "good" | "warning" | "bad"] {
  const count = (verdict: string) => [...results.values()].filter((one) => one.verdict === verdict).length;
  const left = launches - results.size;
  const parts = [
    count("wrong") > 0 && `${String(count("wrong"))} wrong`,
    count("unknown") > 0 && `${String(count("unknown"))} unknown`,
    count("ok") > 0 && `${String(count("ok"))} with no fault found`,
    left > 0 && `${String(left)} ${isDone ? "not checked" : "left to check"}`,
  ];
  const text = `Of ${String(launches)} launches: ${parts.filter(Boolean).join(", ")}${failure ? `; ${failure}` : ""}`;
  return [text, count("wrong") > 0 ? "bad" : count("ok") === launches ? "good" : "warning"];
}
