// Draws the library's answers, or why there is none, and the notices above them.
import { prepareChart, withoutSpots } from "./charts.js";
import { byId, element, offerButton, updateChildren, valuesOn, withCode, type Offer } from "./dom.js";
import type { Answer } from "./protocol.js";
import { inPageWords } from "./wording.js";

const answer = byId("answer", HTMLElement);
const failure = byId("failure", HTMLElement);
const peek = byId("peek", HTMLAnchorElement);

export interface Notice {
  text: string;
  isFault?: boolean;
  offers?: Offer[];
}

/** "notices" are about the last act, and "remarks" about the answer. */
export function drawNotices(place: "notices" | "remarks", notices: Notice[]): void {
  updateChildren(
    byId(place, HTMLElement),
    notices.map(({ text, isFault, offers = [] }) => element("p", { className: isFault ? "fault" : "" }, element("span", {}, ...withCode(inPageWords(text))), ...offers.map((offer) => offerButton(...offer)))),
  );
}

function addCopyButton(code: HTMLElement): void {
  const holder = element("div", { className: "code" });
  code.replaceWith(holder);
  holder.append(code, element("button", { type: "button", className: "copy" }, "Copy"));
}

/** The check's own sections say more than the query's, and its warnings are among the query's. */
function sectionsOf(main: Answer, check: Answer | undefined): HTMLElement[] {
  const parsed = (innerHTML: string) => element("template", { innerHTML }).content;
  const sections = [...parsed(withoutSpots(main.html)).querySelectorAll("section")];
  if (!check) return sections;
  const checked = parsed(check.html);
  const rest = sections.filter(({ className }) => className !== "checked");
  for (const note of checked.querySelectorAll(".warning:not(.verdict)")) {
    if (rest.some(({ textContent }) => textContent.includes(note.textContent))) note.remove();
  }
  return [...checked.querySelectorAll("section"), ...rest];
}

const watcher = new IntersectionObserver((entries) => (peek.hidden = entries.at(-1)?.isIntersecting ?? true), { rootMargin: "0px 0px -70px" });

let pinned: Element | undefined;

/** The worst verdict stays in view, at the foot of the screen, wherever the page is scrolled. */
export function pinWorst(): void {
  const verdicts = [...answer.querySelectorAll(".verdict"), ...document.querySelectorAll("#progress:not(:empty)")];
  const styled = (style: string) => verdicts.find(({ classList }) => classList.contains(style));
  pinned = failure.textContent ? failure : (styled("bad") ?? styled("warning") ?? verdicts[0]);
  // Of several GPUs, it says which.
  const isOfSeveral = answer.querySelectorAll("section:not(.checked):has(.verdict)").length > 1 && answer.contains(pinned ?? null);
  const heading = isOfSeveral ? pinned?.closest("section")?.querySelector("h2")?.textContent : undefined;
  peek.textContent = [pinned?.textContent, heading].filter(Boolean).join(" · ");
  peek.className = pinned === failure ? "bad" : (pinned?.classList[1] ?? "");
  watcher.disconnect();
  if (pinned) watcher.observe(pinned);
}

function announce(all: string): void {
  byId("spoken", HTMLElement).textContent = all;
  byId("tip", HTMLElement).hidden = true;
  pinWorst();
}

export function showAnswer(main: Answer, check: Answer | undefined, source: string): void {
  const sections = sectionsOf(main, check);
  for (const section of sections) {
    for (const { lastChild } of section.querySelectorAll("p, td")) {
      if (lastChild instanceof Text) lastChild.replaceWith(...withCode(inPageWords(lastChild.data)));
    }
    for (const offer of section.querySelectorAll<HTMLElement>(".offer")) offer.append(offerButton(offer.dataset.action ?? "", valuesOn(offer), "launch"));
    for (const table of section.querySelectorAll<HTMLElement>(".scroll")) table.tabIndex = 0;
    section.querySelectorAll(".figures svg").forEach(prepareChart);
  }
  if (source) sections.splice(1, 0, element("section", { id: "source" }, element("h2", {}, "The example's source"), element("pre", {}, ...source.trimEnd().split("\n").map((line) => element("span", {}, `${line}\n`)))));
  const commands = [check, main].flatMap((one) => (one ? [element("pre", {}, one.commandLine)] : []));
  sections.push(element("section", { id: "command" }, element("h2", {}, "The same from a terminal"), ...commands));
  for (const section of sections) section.querySelectorAll<HTMLElement>(":not(#source) > pre").forEach(addCopyButton);
  failure.textContent = "";
  updateChildren(answer, sections);
  const spoken = [...answer.querySelectorAll("section:has(.verdict) :is(h2, .verdict)")];
  announce(spoken.map(({ textContent }) => textContent).join(". "));
}

/** The last answer goes, as it was to another question. */
export function showFailure(message: string): void {
  failure.replaceChildren(...withCode(inPageWords(message)));
  answer.replaceChildren();
  announce(failure.textContent);
}

export function watchAnswer(): void {
  answer.addEventListener("click", ({ target }) => {
    const code = target instanceof HTMLElement && target.className === "copy" ? target.previousElementSibling : null;
    if (!code || !(target instanceof HTMLElement)) return;
    const select = () => getSelection()?.selectAllChildren(code);
    if (isSecureContext) void navigator.clipboard.writeText(code.textContent.trim()).then(() => (target.textContent = "Copied"), select);
    else select();
  });
  peek.addEventListener("click", (event) => {
    event.preventDefault(); // which would make a step for Back
    (pinned?.closest("section") ?? pinned)?.scrollIntoView();
  });
}
