// Measures of a page as it is laid out. Each returns a list of faults.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const seen = (selector) => all(selector).filter((part) => part.checkVisibility({ visibilityProperty: true }));
const box = (part) => part.getBoundingClientRect();
const words = (part) => `${part.tagName}: ${part.textContent.slice(0, 60)}`;
const edge = () => document.documentElement.clientWidth;
const meet = (a, b, slack = 1) =>
  a.left < b.right - slack && b.left < a.right - slack && a.top < b.bottom - slack && b.top < a.bottom - slack;
const pairs = (parts) => parts.flatMap((first, k) => parts.slice(k + 1).map((second) => [first, second]));

const measures = {
  // What scrolls sideways, other than one table or one formula.
  scrolling() {
    const scrolls = (part) => part.scrollWidth > part.clientWidth + 1 && getComputedStyle(part).overflowX !== "visible";
    const alone = (part) => part.children.length === 1 && part.children[0].matches("table, math");
    const page = document.documentElement.scrollWidth > edge() ? ["the page"] : [];
    return [...page, ...seen("main, div, p, span, figure, output, nav").filter((p) => scrolls(p) && !alone(p)).map(words)];
  },
  // What reaches past an edge, and cannot be scrolled to.
  cutOff() {
    const paper = matchMedia("print").matches;
    return seen("math, table, svg, button, p, li, h1, h2, h3, summary")
      .filter((part) => (box(part).right > edge() + 1 || box(part).left < 0) && (paper || !part.closest(".scrolls")))
      .map(words);
  },
  // Formulas and folds that leave their cell, and displays that run into each other.
  overlapping() {
    const loose = seen("td math, td summary").filter((part) => box(part).right > box(part.closest("td")).right + 1);
    const lines = seen(".equation math");
    const crossing = lines.slice(1).filter((line, k) => meet(box(line), box(lines[k]), 2));
    const spilling = seen(".steady td, .steady th").filter((cell) => cell.scrollWidth > cell.clientWidth + 1);
    return [...loose, ...crossing, ...spilling].map(words);
  },
  // Text in a picture that is under 10 pixels, leaves the picture or covers other text.
  pictureText() {
    return seen("svg").flatMap((svg) => {
      const texts = all("text", svg), frame = box(svg);
      const size = (text) => parseFloat(getComputedStyle(text).fontSize) * (frame.width / svg.viewBox.baseVal.width);
      const outside = (b) => b.left < frame.left - 1 || b.right > frame.right + 1 || b.bottom > frame.bottom + 1;
      const boxes = new Map(texts.map((text) => [text, box(text)]));
      return [
        ...texts.filter((text) => size(text) < 10 || outside(box(text))).map((text) => `${size(text)}px ${words(text)}`),
        ...pairs(texts).filter(([a, b]) => meet(boxes.get(a), boxes.get(b), 2.5)).map((two) => two.map(words).join(" on ")),
      ];
    });
  },
  commands: () => document.querySelector("main").textContent.replace(/"use strict"[^]*/, "").match(/\\[A-Za-z]+/g) ?? [],
  // Parts of a player that move or change their size along its slider.
  jumping() {
    return all(".player").flatMap((player) => {
      const slider = player.querySelector("input"), layouts = new Set();
      const parts = [player, ...all("tbody tr, th, .board td, figure, button", player)];
      for (let position = 0; position <= slider.max; position += Math.ceil(all("td", player).length / 20)) {
        slider.value = position;
        slider.dispatchEvent(new Event("input"));
        const top = box(player).top;
        layouts.add(parts.map(box).map((b) => [b.top - top, b.left, b.height].map(Math.round)).join());
      }
      return layouts.size > 1 ? [`${layouts.size} layouts along ${slider.ariaLabel}`] : [];
    });
  },
};
all("details:not(.fold)").forEach((fold) => (fold.open = true));
return arguments[0].flatMap((name) => measures[name]().map((fault) => `${name}: ${fault}`));
