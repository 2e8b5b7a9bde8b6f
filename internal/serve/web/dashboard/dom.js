// Whatever comes from the session goes into the page as text, never as markup.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Leaving equal text alone keeps a selection, and keeps screen readers quiet.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Gives parent exactly count children.
export function fill(parent, count, makeChild) {
  while (parent.children.length > count) parent.lastElementChild.remove();
  while (parent.children.length < count) parent.append(makeChild());
  return [...parent.children];
}

// Storage throws where the user has turned it off; the page then just forgets.
export function stored(storage, key, value) {
  try {
    if (value === undefined) return window[storage].getItem(key);
    window[storage].setItem(key, value);
  } catch {}
  return null;
}
