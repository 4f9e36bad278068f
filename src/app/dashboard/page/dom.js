// Building elements. Text only ever becomes text nodes, so nothing in a conversation can become markup.

/** @typedef {Node | string | null | false} Child */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @type {(tag: string, className?: string, ...children: Child[]) => HTMLElement} */
export function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => SVGElement} */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** A label that may be cut short, and shows in full under the pointer. @type {(text: string, tone?: string) => HTMLElement} */
export const label = (text, tone = "") => Object.assign(el("span", `name ${tone}`, text), { title: text });

/** @type {(share: number, className: string) => HTMLElement} */
export function bar(share, className) {
  const filled = el("span");
  filled.style.width = `${100 * share}%`;
  return el("span", `bar ${className}`, filled);
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Fills an element with one child for each item. A child whose item is unchanged is left in place, so an update
 * keeps the focus, the selection and whatever is unfolded.
 * @template T
 * @param {string | Element} target An element or its id.
 * @param {T[]} items
 * @param {(item: T) => Element} draw
 * @param {string} [whenEmpty]
 */
export function fill(target, items, draw, whenEmpty) {
  const parent = typeof target === "string" ? byId(target) : target;
  const known = new Map([...parent.children].map((child) => [drawnFrom.get(child), child]));
  const children = items.map((item) => {
    const key = JSON.stringify(item);
    const child = known.get(key) ?? draw(item);
    known.delete(key);
    drawnFrom.set(child, key);
    return child;
  });
  if (!items.length && whenEmpty) children.push(el(parent.matches("ul, ol") ? "li" : "p", "empty", whenEmpty));
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** One of the browser's stores. It may be set to refuse them, and then nothing is remembered. @param {() => Storage} store */
const remembering = (store) => ({
  /** @param {string} key */
  get(key) {
    try {
      return store().getItem(`pcn-${key}`);
    } catch {
      return null;
    }
  },
  /** @type {(key: string, value: string) => void} */
  set(key, value) {
    try {
      store().setItem(`pcn-${key}`, value);
    } catch {
      // The value then lasts until the page is loaded again.
    }
  },
});

/** Shared by all tabs at this address. */
export const memory = remembering(() => localStorage);
/** For this tab alone. It survives a reload. */
export const tabMemory = remembering(() => sessionStorage);
