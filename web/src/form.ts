// Draws the question as fields, each with where its value came from.
import { byId, element, offerButton, updateChildren } from "./dom.js";
import type { Choice, Values } from "./protocol.js";
import { valueOf, type Field, type Origin, type Question, type Tab } from "./question.js";
import { labels, optionIn } from "./wording.js";

type Control = HTMLInputElement | HTMLSelectElement;

export const form = byId("question", HTMLFormElement);
const more = byId("more", HTMLDetailsElement);
const tabs = form.elements.namedItem("tab") as RadioNodeList;
const controlOf = (key: string) => form.elements.namedItem(key) as Control | null;
const originNames: Record<Origin, string> = { typed: "", link: "from the link", example: "example", advice: "recommended", button: "set by a button" };

export const labelOf = (key: string) => labels[key] ?? `--${key}`;
export const chosenTab = (): Tab => (tabs.value === "recommend" ? "recommend" : "query");

export function typedIn(control: Control): string {
  if (!(control instanceof HTMLInputElement) || control.type !== "checkbox") return control.value;
  return control.checked ? "1" : "";
}

/** What was typed before the library had loaded. */
export function typedEarly(): Values {
  const inputs = [...form.querySelectorAll<HTMLInputElement>(".field input")];
  return Object.fromEntries(inputs.filter(({ value }) => value).map(({ name, value }) => [name, value]));
}

function fieldFor({ key, name, kind, help }: Field): HTMLElement {
  const control = kind.includes("|")
    ? element("select", { id: key, name: key }, ...["", ...kind.split("|")].map((choice) => new Option(choice)))
    : element("input", { id: key, name: key, type: kind ? "text" : "checkbox" });
  return element("div", { className: "field" }, element("label", { htmlFor: key }, element("code", {}, `--${name}`), ` ${help}`), control);
}

export function buildFields(fields: Field[], gpus: string[]): void {
  byId("gpus", HTMLDataListElement).append(...gpus.map((name) => new Option(name)));
  const groups = new Map<string, HTMLElement>();
  for (const field of fields) {
    if (!controlOf(field.key)) {
      const group = groups.get(field.group) ?? more.appendChild(element("fieldset", {}, element("legend", {}, field.group)));
      groups.set(field.group, group);
      group.append(fieldFor(field));
    }
    const control = controlOf(field.key);
    control?.after(element("span", { className: "origin", id: `${field.key}-origin` }));
    control?.setAttribute("data-hint", control.getAttribute("placeholder") ?? "");
  }
}

function fill(control: Control, value: string): void {
  if (control instanceof HTMLInputElement && control.type === "checkbox") {
    control.checked = value !== "";
  } else if (control.value !== value) {
    if (control instanceof HTMLSelectElement && ![...control.options].some((option) => option.value === value)) control.add(new Option(value));
    control.value = value;
  }
}

/** Where a message names the GPU, it may mean either field. */
function faultyField(question: Question, fields: Field[], failure: string): Field | undefined {
  const named = fields.filter(({ name, tabs }) => name === optionIn(failure) && tabs.includes(question.tab));
  return named.find(({ key }) => failure.includes(`'${valueOf(question, key)}'`)) ?? named[0];
}

export interface FormView {
  question: Question;
  choice: Choice | undefined;
  /** What the answer rests on, which shows where the file's figures are set aside. */
  used: Values;
  failure: string;
  /** The field that is being typed in, which may be empty for now. */
  editing: string;
}

export function drawForm(fields: Field[], { question, choice, used, failure, editing }: FormView): void {
  tabs.value = question.tab;
  const faulty = faultyField(question, fields, failure);
  for (const field of fields) {
    const { key } = field;
    const control = controlOf(key);
    const given = question.given.get(key);
    const stated = choice?.stated[key];
    const holds = stated !== undefined && (used[key] ?? stated) === stated;
    const read = holds ? stated : "";
    if (!control) continue;
    fill(control, given?.value ?? (key === editing ? "" : read));
    const recorded = key === "args" && choice?.hasArguments ? "as recorded" : "";
    control.setAttribute("placeholder", read || recorded || (control.dataset.hint ?? ""));
    control.classList.toggle("read", !given);
    control.ariaInvalid = field === faulty ? "true" : null;
    control.setAttribute("aria-describedby", field === faulty ? "failure" : `${key}-origin`);
    const origin = byId(`${key}-origin`, HTMLElement);
    origin.title = given ? originNames[given.origin] : (read || recorded) && `from ${(["regs", "smem"].includes(key) ? choice?.resourcesFile : choice?.files[0]) ?? ""}`;
    const overrides = given && stated !== undefined && !holds;
    updateChildren(origin, [overrides ? offerButton(`file: ${stated}`, { [key]: "" }, "field") : new Text(origin.title)]);
    const lacksCode = control.closest("#code") && !choice?.hasCode && !given && !(field.isForCheck && question.tab === "recommend" && choice);
    control.closest(".field")?.toggleAttribute("hidden", !field.tabs.includes(question.tab) || Boolean(lacksCode));
  }
  const hidden = fields.filter(({ key, tabs }) => question.given.has(key) && tabs.includes(question.tab) && more.contains(controlOf(key)));
  byId("more-count", HTMLElement).textContent = hidden.length > 0 ? `${String(hidden.length)} set` : "";
  if (faulty && more.contains(controlOf(faulty.key))) more.open = true;
}
