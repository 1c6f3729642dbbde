// Draws the question's files and their kernels, and takes in new files.
import { checkedIn, summaryOf, type Checks } from "./checks.js";
import { byId, element, updateChildren, withCode } from "./dom.js";
import { isMissing } from "./files.js";
import type { Choice, Listing } from "./protocol.js";
import type { Question } from "./question.js";
import { inPageWords } from "./wording.js";

const chooser = byId("chooser", HTMLInputElement);
const pasted = byId("pasted", HTMLTextAreaElement);
const readButton = byId("read", HTMLButtonElement);
const filter = byId("filter", HTMLInputElement);
const rows = byId("rows", HTMLElement);
const mostRows = 200;
const verdictNames = { "": "", ok: "no fault found", wrong: "wrong", unknown: "unknown" };

function rowFor({ label, details, finding, verdict }: Choice, index: number): HTMLElement {
  return element(
    "label",
    {},
    element("input", { type: "radio", name: "choice", value: String(index) }),
    element("b", {}, label),
    element("span", { className: `badge ${verdict}` }, verdictNames[verdict]),
    element("span", { className: "note" }, details),
    element("span", { className: "finding" }, ...withCode(inPageWords(finding))),
  );
}

let drawn: { listing?: Listing; choice?: Choice; checks?: Checks; state?: string } = {};

function drawRows(listing: Listing | undefined, choice: Choice | undefined, checks: Checks | undefined): void {
  if (listing !== drawn.listing) filter.value = "";
  const wanted = filter.value.trim().toLowerCase();
  const [summary, style] = checks && checks.launches > 1 ? summaryOf(checks) : ["", ""];
  const state = `${String(checks?.results.size)} ${summary} ${wanted}`;
  if (listing === drawn.listing && choice === drawn.choice && checks === drawn.checks && state === drawn.state) return;
  const isNewPick = choice !== drawn.choice;
  drawn = { listing, choice, checks, state };
  Object.assign(byId("progress", HTMLElement), { textContent: inPageWords(summary), className: `verdict ${style}` });
  const choices = listing?.choices ?? [];
  const judged = (one: Choice): Choice => {
    const checked = checkedIn(checks, one);
    return checked ? { ...one, verdict: checked.verdict, finding: checked.finding || one.finding } : one;
  };
  const isWrong = (one: Choice) => Number((checkedIn(checks, one) ?? one).verdict === "wrong");
  const found = [...choices.entries()]
    .filter(([, { label, pattern, details }]) => `${label} ${pattern} ${details}`.toLowerCase().includes(wanted))
    .sort(([, a], [, b]) => isWrong(b) - isWrong(a));
  const shown = found.filter(([, one], place) => place < mostRows || one === choice);
  const rest = found.length - shown.length;
  const remark = rest > 0 ? `${String(rest)} more: the filter finds them` : "None matches the filter";
  updateChildren(rows, [...shown.map(([index, one]) => rowFor(judged(one), index)), ...(rest > 0 || found.length === 0 ? [element("p", { className: "note" }, remark)] : [])]);
  for (const radio of rows.querySelectorAll("input")) radio.checked = choices[Number(radio.value)] === choice;
  const noun = choices.some(({ hasLaunch }) => hasLaunch) ? ["launch", "launches"] : ["kernel", "kernels"];
  byId("kernels-heading", HTMLElement).textContent = choices.length === 1 ? `1 ${noun[0] ?? ""}` : `${String(choices.length)} ${noun[1] ?? ""}, the most worth fixing first`;
  byId("kernels", HTMLElement).hidden = !listing || (choices.length === 1 && choice !== undefined && !choice.finding);
  filter.hidden = choices.length <= 6;
  const row = rows.querySelector(":checked")?.parentElement;
  if (row && isNewPick) rows.scrollTop = Math.max(Math.min(rows.scrollTop, row.offsetTop), row.offsetTop + row.offsetHeight - rows.clientHeight);
}

export function drawFiles({ files }: Question, listing: Listing | undefined, choice: Choice | undefined, checks: Checks | undefined): void {
  updateChildren(
    byId("files", HTMLElement),
    files.map((file, index) =>
      element(
        "li",
        { className: isMissing(file) ? "missing" : "" },
        element("b", {}, file.name),
        element("button", { type: "button", value: String(index), ariaLabel: `Remove ${file.name}` }, "Remove"),
      ),
    ),
  );
  drawRows(listing, choice, checks);
}

export interface FileActions {
  add: (files: File[]) => void;
  paste: (text: string) => void;
  remove: (index: number) => void;
  pick: (choice: Choice) => void;
}

export function watchFiles({ add, paste, remove, pick }: FileActions): void {
  chooser.addEventListener("change", () => {
    add([...(chooser.files ?? [])]);
    chooser.value = "";
  });
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    add([...event.dataTransfer.files]);
  });
  addEventListener("paste", (event) => {
    const { target, clipboardData } = event;
    const isTyping = target === pasted ? pasted.value !== "" : target instanceof HTMLInputElement && ["text", "search"].includes(target.type);
    if (!clipboardData || isTyping) return;
    event.preventDefault();
    if (clipboardData.files.length > 0) add([...clipboardData.files]);
    else paste(clipboardData.getData("text"));
  });
  readButton.addEventListener("click", () => {
    paste(pasted.value);
    pasted.value = "";
    pasted.focus();
  });
  byId("files", HTMLElement).addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    remove(Number(target.value));
    chooser.focus();
  });
  rows.addEventListener("change", ({ target }) => {
    const choice = target instanceof HTMLInputElement ? drawn.listing?.choices[Number(target.value)] : undefined;
    if (choice) pick(choice);
  });
  filter.addEventListener("input", () => {
    drawRows(drawn.listing, drawn.choice, drawn.checks);
  });
}
