import type { Values } from "./protocol.js";

export function byId<Kind extends HTMLElement>(id: string, kind: new () => Kind): Kind {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page lacks #${id}`);
  return found;
}

/** Strings among the children stay text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** What stands in backticks becomes code. */
export const withCode = (text: string) => text.split(/`([^`]*)`/).map((part, index) => (index % 2 === 0 ? part : element("code", {}, part)));

/** Like replaceChildren, but what is unchanged stays, and so needs no new layout. */
export function updateChildren(parent: Node, wanted: Node[]): void {
  const present = [...parent.childNodes];
  for (const extra of present.slice(wanted.length)) extra.remove();
  for (const [index, node] of wanted.entries()) {
    const old = present[index];
    if (!old) parent.appendChild(node);
    else if (old.isEqualNode(node)) continue;
    else if (node.hasChildNodes() && old.cloneNode().isEqualNode(node.cloneNode())) updateChildren(old, [...node.childNodes]);
    else old.replaceWith(node);
  }
}

/** A button's text, the values that it sets, and whether they are a launch to check or only fields. */
export type Offer = [action: string, values: Values, kind: "launch" | "field"];

/** main.ts acts on it. */
export function offerButton(...[action, values, kind]: Offer): HTMLButtonElement {
  const button = element("button", { type: "button" }, action);
  Object.assign(button.dataset, { kind, values: JSON.stringify(values) });
  return button;
}

/** The values that the library has put on an element. */
export const valuesOn = (shape: Element): Values => Object.fromEntries(new URLSearchParams(shape.getAttribute("data-set") ?? ""));
