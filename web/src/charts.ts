// A chart shows its values to a pointer, a tap and the keyboard. Only its button, or Enter, changes the question.
import { byId, element, offerButton, valuesOn } from "./dom.js";
import { labelOf } from "./form.js";

const answer = byId("answer", HTMLElement);
const tip = byId("tip", HTMLElement);

/** The markup of the charts' points, which is most of an answer. It is parsed when it is first needed. */
let hiddenSpots: string[] = [];

export function withoutSpots(html: string): string {
  hiddenSpots = [];
  return html.replace(/(?:<circle class="spot".*\n)+/g, (spots) => {
    hiddenSpots.push(spots);
    return '<g class="spots"></g>';
  });
}

export function prepareChart(chart: Element): void {
  chart.setAttribute("tabindex", "0");
  chart.setAttribute("role", "application");
  const holder = element("div", { className: "chart" });
  chart.replaceWith(holder);
  holder.append(chart, element("p", { className: "readout", role: "status" }));
}

const isSpot = (shape: Element) => shape instanceof SVGCircleElement;
const titleOf = (shape: Element | undefined) => shape?.querySelector("title")?.textContent ?? "";
const chartAt = (target: EventTarget | null) => (target instanceof Element ? target.closest<SVGSVGElement>(".chart svg") : null);

/** From left to right. */
function shapesOf(chart: SVGSVGElement): Element[] {
  for (const holder of answer.querySelectorAll(".spots:empty")) holder.innerHTML = hiddenSpots.shift() ?? "";
  return [...chart.querySelectorAll(":has(> title)")].sort((a, b) => (isSpot(a) && isSpot(b) ? a.cx.baseVal.value - b.cx.baseVal.value : 0));
}

function nearest(spots: SVGCircleElement[], { x, y }: DOMPointReadOnly): Element | undefined {
  const distance = (spot: SVGCircleElement) => Math.hypot(spot.cx.baseVal.value - x, (spot.cy.baseVal.value - y) / 8);
  return spots.reduce<SVGCircleElement | undefined>((best, spot) => (best && distance(best) <= distance(spot) ? best : spot), undefined);
}

/** On a line chart, the point nearest the pointer; elsewhere, the shape under it. */
function shapeAt({ target, clientX, clientY }: MouseEvent): Element | undefined {
  const chart = chartAt(target);
  if (!chart) return undefined;
  const at = new DOMPoint(clientX, clientY).matrixTransform(chart.getScreenCTM()?.inverse());
  const shapes = shapesOf(chart);
  return nearest(shapes.filter(isSpot), at) ?? shapes.find((shape) => shape.contains(target as Node));
}

/** The launch that the text names. */
function markedShape(chart: SVGSVGElement, shapes: Element[]): Element | undefined {
  const ring = chart.querySelector(":not(.key) > .ring");
  if (ring && isSpot(ring)) return nearest(shapes.filter(isSpot), new DOMPoint(ring.cx.baseVal.value, ring.cy.baseVal.value));
  return ring?.parentElement ?? shapes[0];
}

/** The next shape that way on the screen, in the same row or column if there is one. */
function neighbour(shapes: Element[], from: Element, key: string): Element | undefined {
  const start = from.getBoundingClientRect();
  const isSideways = key === "ArrowLeft" || key === "ArrowRight";
  const sign = key === "ArrowRight" || key === "ArrowDown" ? 1 : -1;
  const distance = (shape: Element) => {
    const { x, y } = shape.getBoundingClientRect();
    const [ahead, aside] = isSideways ? [x - start.x, y - start.y] : [y - start.y, x - start.x];
    return sign * ahead > 4 ? sign * ahead + 100 * Math.abs(aside) : Infinity;
  };
  return shapes.filter((shape) => distance(shape) < Infinity).sort((a, b) => distance(a) - distance(b))[0] ?? from;
}

function select(shape: Element | undefined): void {
  const chart = chartAt(shape ?? null);
  if (!shape || !chart) return;
  chart.querySelector(".selected")?.classList.remove("selected");
  shape.classList.add("selected");
  const values = valuesOn(shape);
  const [key, value] = Object.entries(values)[0] ?? [];
  const button = key && value ? [offerButton(`Set ${labelOf(key)} to ${value}`, values, "launch")] : [];
  chart.nextElementSibling?.replaceChildren(element("span", {}, titleOf(shape)), ...button);
}

export function watchCharts(): void {
  const point = (event: PointerEvent) => {
    const shape = event.pointerType === "touch" ? undefined : shapeAt(event);
    answer.querySelector(".pointed")?.classList.remove("pointed");
    shape?.classList.add("pointed");
    tip.textContent = titleOf(shape);
    tip.hidden = !tip.textContent;
    tip.style.left = `${String(Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)))}px`;
    tip.style.top = `${String(event.clientY - tip.offsetHeight - 12)}px`;
  };
  answer.addEventListener("pointermove", point);
  answer.addEventListener("pointerleave", point);
  // A click's position is rounded, and could miss the point that was shown.
  let pressed: Element | undefined;
  answer.addEventListener("pointerdown", (event) => (pressed = shapeAt(event)));
  answer.addEventListener("click", ({ target }) => {
    if (chartAt(target)) select(pressed);
  });
  answer.addEventListener("keydown", (event) => {
    const chart = chartAt(event.target);
    const steps: Partial<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1, ArrowDown: -8, ArrowUp: 8, Home: -Infinity, End: Infinity };
    const step = steps[event.key];
    if (event.key === "Enter") chart?.parentElement?.querySelector("button")?.click();
    if (!chart || step === undefined) return;
    event.preventDefault();
    const shapes = shapesOf(chart);
    const from = chart.querySelector(".selected") ?? markedShape(chart, shapes);
    if (from instanceof SVGGElement && Number.isFinite(step)) select(neighbour(shapes, from, event.key));
    else select(shapes[Math.max(0, Math.min(shapes.length - 1, (from ? shapes.indexOf(from) : 0) + step))]);
  });
}
