// Holds the question. Every act makes a new one, and everything on the page is then drawn from that.
import { drawNotices, pinWorst, showAnswer, showFailure, watchAnswer, type Notice } from "./answer.js";
import { watchCharts } from "./charts.js";
import { checkedIn, checksOf, keepChecking } from "./checks.js";
import { byId, type Offer } from "./dom.js";
import { choicesIn, exampleFile, held, hold, isExample, isMissing, isPicked, joined, lookUp, resolve } from "./files.js";
import { buildFields, chosenTab, drawForm, form, labelOf, typedEarly, typedIn } from "./form.js";
import { drawFiles, watchFiles } from "./kernels.js";
import { ask, catalogue } from "./library.js";
import type { Answer, Choice, Command, Values } from "./protocol.js";
import * as questions from "./question.js";
import type { Change, Field, NamedFile, Question } from "./question.js";

/** What came of a question. */
interface Outcome {
  question: Question;
  choice?: Choice;
  answers?: { main: Answer; check?: Answer; source: string };
  failure?: string;
}

let fields: Field[] = [];
let question = questions.firstExample;
let outcome: Outcome | undefined;
/** About the last act alone. */
let notices: Notice[] = [];
let editing = "";

const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
const isAnswered = () => outcome?.question === question;

/** Where a profile is not judged on its own GPU, or names none; and what `smfit tune` found. */
function noticesOn(choice: Choice, used: Values): Notice[] {
  const { stated, likelyGpus, files, best } = choice;
  const judged = used.gpu ? ` It is judged on ${used.gpu}.` : "";
  const found: Notice[] = [];
  if (choice.isProfiled && !stated.gpu && (!used.gpu || stated.sms !== used.sms)) {
    const offers = likelyGpus.map((gpu): Offer => [gpu, { gpu }, "field"]);
    found.push({ text: `${files[0] ?? ""} names no GPU${stated.sms ? `, only ${stated.sms} SMs` : ""}.${judged}`, offers });
  } else if (choice.isProfiled && stated.gpu && judged && stated.gpu !== used.gpu) {
    found.push({ text: `This launch ran on ${stated.gpu}.${judged}`, offers: [[`Use ${stated.gpu}`, { gpu: "", sms: "" }, "field"]] });
  }
  const tuning = [...(best.block ? ["`smfit tune` found a faster launch"] : []), ...choice.tuningNotes].join(". ");
  if (tuning) found.push({ text: tuning, offers: best.block ? [["Check the tuned launch", best, "launch"]] : [] });
  return found;
}

function draw(): void {
  const { listing, choice } = lookUp(question);
  // Until the next answer comes, the last one about this kernel keeps the fields from flickering.
  const last = outcome?.choice === choice ? outcome : undefined;
  const used = { ...last?.answers?.main.used, ...last?.answers?.check?.used };
  drawForm(fields, { question, choice, used, failure: last?.failure ?? "", editing });
  const checks = checksOf(question, listing);
  drawFiles(question, listing, choice, checks);
  document.body.dataset.checking = String(checks?.isDone === false);
  drawNotices("notices", notices);
  drawNotices("remarks", [...(listing?.warnings ?? []).map((text) => ({ text })), ...(choice && last ? noticesOn(choice, used) : [])]);
}

async function outcomeOf(asked: Question): Promise<Outcome> {
  try {
    await resolve(asked);
    draw();
    const { choice } = lookUp(asked);
    const files = await held(asked.files);
    const answerTo = async (command: Command, taken: Field[]) => {
      const reply = await ask(command, files, questions.settingsOf(asked, taken, choice));
      if ("error" in reply) throw new Error(reply.error);
      return reply;
    };
    if (!questions.valueOf(asked, "gpu") && !choice?.stated.gpu) throw new Error("--gpu: name the one to judge it on");
    const source = asked.files.some(isExample) ? await (await exampleFile("scale.cu")).text() : "";
    if (asked.tab === "recommend") return { question: asked, choice, answers: { main: await answerTo("recommend", fields), source } };
    const main = await answerTo("query", fields.filter(({ isForCheck }) => !isForCheck));
    const compares = fields.some(({ key, isForCheck, tabs }) => isForCheck && tabs.includes("query") && questions.valueOf(asked, key));
    const checks = main.ok && (compares || choice?.hasCode === true) && asked === question;
    return { question: asked, choice, answers: { main, check: checks ? await answerTo("check", fields) : undefined, source } };
  } catch (error) {
    return { question: asked, choice: lookUp(asked).choice, failure: messageOf(error) };
  }
}

let tasks = 0;

/** While anything is under way, the page says so and dims the answer. */
async function busyWith(task: Promise<unknown>): Promise<void> {
  ++tasks;
  document.body.ariaBusy = "true";
  await task;
  document.body.ariaBusy = String(--tasks > 0);
}

let isAnswering = false;
let answered = Promise.resolve();

/** An answer that is overtaken is never shown, and the questions in between are never asked. */
async function answer(): Promise<void> {
  isAnswering = true;
  let next;
  do next = await outcomeOf(question);
  while (next.question !== question);
  outcome = next;
  isAnswering = false;
  draw();
  if (next.answers) showAnswer(next.answers.main, next.answers.check, next.answers.source);
  else showFailure(next.failure ?? "");
  await keepChecking(question, lookUp(question).listing, takeNewsSoon);
  takeNews();
}

/** A file opens on its wrong launch, however late that is found. */
function takeNews(): void {
  const { listing, choice } = lookUp(question);
  const checks = checksOf(question, listing);
  const isWrong = (one: Choice) => checkedIn(checks, one)?.verdict === "wrong";
  const wrong = question.isPickOpen && choice && !isWrong(choice) ? listing?.choices.find(isWrong) : undefined;
  if (wrong) change(questions.withChoice(question, question.files, wrong, fields), notices, "replaceState");
  else draw();
  pinWorst();
}

let newsTimer: number | undefined;

/** Thousands of launches can be judged in a second. */
function takeNewsSoon(): void {
  newsTimer ??= setTimeout(() => {
    newsTimer = undefined;
    takeNews();
  }, 100);
}

type Step = "pushState" | "replaceState";

/** The history keeps the whole question, so that Back and a reload keep each value's origin. */
function change({ question: next, setAside = {} }: Change, said: Notice[] = [], step: Step = "pushState", typingIn = ""): void {
  const aside = Object.entries(setAside).map(([key, value = ""]) => `${labelOf(key)} ${value}`);
  notices = aside.length === 0 ? said : [...said, { text: `Set aside: ${aside.join("; ")}.`, offers: [["Put back", setAside, "field"]] }];
  // Any act but the naming of a GPU settles which launch the question is about.
  question = { ...next, isPickOpen: next.isPickOpen && (next.files !== question.files || next.given.get("gpu") !== question.given.get("gpu")) };
  editing = typingIn;
  history[step](question, "", questions.addressOf(question, fields));
  draw();
  answered = isAnswering ? answered : busyWith(answer());
}

function followAddress(typed: Values = {}, tab?: questions.Tab): void {
  const { question: linked, ignored } = questions.fromAddress(location.search, fields);
  const kept = history.state as Partial<Question> | null;
  const found = kept?.given instanceof Map ? (kept as Question) : linked;
  const said = ignored.length > 0 ? [{ text: `Ignored in the link: ${ignored.join(", ")}` }] : [];
  change({ question: questions.withValues({ ...found, tab: tab ?? found.tab }, typed, "typed") }, said, "replaceState");
}

async function start(): Promise<void> {
  const known = await catalogue();
  if ("error" in known) throw new Error(known.error);
  byId("library-style", HTMLStyleElement).textContent = known.style;
  const typed = typedEarly();
  fields = questions.fieldsIn(known);
  buildFields(fields, known.gpus);
  form.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement) || !target.name) return;
    if (target.name !== "tab") {
      // Typing in one field makes one step for Back.
      const typedNow = questions.withValues(question, { [target.name]: typedIn(target) }, "typed");
      change({ question: typedNow }, [], editing === target.name ? "replaceState" : "pushState", target.type === "text" ? target.name : "");
    } else if (chosenTab() === "recommend") {
      change(questions.toRecommend(question));
    } else {
      const takesAdvice = isAnswered() && !questions.hasOwnLaunch(question, outcome?.choice);
      change({ question: questions.toQuery(question, (takesAdvice ? outcome?.answers?.main.advised : undefined) ?? {}) });
    }
  });
  form.addEventListener("focusout", () => {
    if (!editing) return; // it also comes in the midst of a draw that takes a focused button away
    editing = "";
    draw();
  });
  addEventListener("click", ({ target }) => {
    const { kind, values } = target instanceof HTMLElement ? target.dataset : ({} as DOMStringMap);
    if (!values || (kind === "launch" && !isAnswered())) return;
    const offered = JSON.parse(values) as Values;
    change(kind === "launch" ? questions.withOffer(question, offered) : { question: questions.withValues(question, offered, "typed") });
  });
  addEventListener("popstate", () => {
    followAddress();
  });
  followAddress(typed, chosenTab() === "recommend" ? "recommend" : undefined);
}

const started = start();
let queue: Promise<unknown> = started;
void busyWith(started.catch((error: unknown) => {
  showFailure(messageOf(error));
}));

/** Acts on files wait for the library and for one another, so that none is lost. */
function inTurn(act: () => Promise<void> | void): void {
  queue = queue.then(act).catch((error: unknown) => {
    showFailure(messageOf(error));
  });
  void busyWith(queue);
}

/** The kernel that was picked stays so, if the new files have it. */
async function changeFiles(files: NamedFile[], added: NamedFile[], said: Notice[]): Promise<void> {
  const choices = files.length > 0 ? await choicesIn(files) : [];
  const earlier = lookUp(question).choice;
  const alike = choices.filter(({ pattern }) => pattern === earlier?.pattern);
  const same = alike.find((one) => isPicked(one, earlier ?? question.pick)) ?? alike[0];
  const isPickOpen = same === undefined || question.isPickOpen === true || (earlier?.hasLaunch === false && same.hasLaunch);
  const choice = same ?? choices.find((one) => added.some(({ name }) => one.files.includes(name))) ?? choices[0];
  const { question: next, setAside } = questions.withChoice(question, files, choice, fields, earlier);
  // With code but no launch of the user's or the file's, there is nothing to check yet.
  const lacksLaunch = choice?.hasCode && next.given.get("block")?.origin === "example";
  const tab = choice?.hasLaunch ? "query" : lacksLaunch ? "recommend" : next.tab;
  change({ question: { ...next, tab, isPickOpen }, setAside }, said);
}

async function add(dropped: File[]): Promise<void> {
  const added: NamedFile[] = [];
  const said: Notice[] = [];
  for (const file of dropped) {
    notices = [{ text: `Reading ${file.name}…` }];
    draw();
    await hold(file).then((named) => added.push(named), (error: unknown) => said.push({ text: messageOf(error), isFault: true }));
  }
  const awaited = (file: NamedFile) => (isMissing(file) ? added.find(({ name }) => name === file.name) : undefined);
  if (added.length === 0) {
    notices = said;
    draw();
  } else if (question.files.some(awaited)) {
    // The question was about this file all along, so its values stay.
    change({ question: { ...question, files: [...new Set([...question.files.map((file) => awaited(file) ?? file), ...added])] } }, said, "replaceState");
  } else {
    const files = await joined(question.files, added);
    const gone = question.files.filter((file) => !isExample(file) && files.every(({ name }) => name !== file.name)).map(({ name }) => name);
    await changeFiles(files, added, gone.length > 0 ? [...said, { text: `Closed ${gone.join(" and ")}, which the new files replace. Back returns there.` }] : said);
  }
  if (said.length > 0) byId("notices", HTMLElement).scrollIntoView({ block: "nearest" });
}

/** Two pastes can be in one question, and a link may be waiting for one. */
function pastedFile(text: string): File {
  const isPasted = ({ name }: NamedFile) => /^pasted(-\d)?\.txt$/.test(name);
  const free = ["pasted.txt", "pasted-2.txt", "pasted-3.txt"].find((name) => question.files.every((file) => file.name !== name));
  return new File([text], question.files.filter(isPasted).find(isMissing)?.name ?? free ?? "pasted.txt");
}

watchCharts();
watchAnswer();
watchFiles({
  add: (files) => { inTurn(() => add(files)); },
  paste: (text) => { inTurn(() => add([pastedFile(text)])); },
  pick: (choice) => { change(questions.withChoice(question, question.files, choice, fields)); },
  remove: (index) => {
    const removed = question.files[index];
    inTurn(async () => {
      const files = question.files.filter((file) => file !== removed);
      if (files.some(isMissing)) change({ question: { ...question, files } });
      else await changeFiles(files, [], []);
    });
  },
});
byId("bug", HTMLButtonElement).addEventListener("click", () => {
  inTurn(() => {
    change({ question: questions.bugExample }, [{ text: "This is an example. Back returns to your own question." }]);
    void answered.then(() => {
      document.querySelector("#answer section")?.scrollIntoView({ block: "nearest" });
    });
  });
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
});
