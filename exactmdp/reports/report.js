"use strict";
// Shows the frames that the solver wrote into the page. No figure is computed here, and labels are set only as text.

const MOVES = ["up", "down", "left", "right", "up-left", "up-right", "down-left", "down-right", "stay"];
const ruler = document.createElement("canvas").getContext("2d");

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function colour(shade) {
  return shade < 0 ? `rgba(244, 169, 127, ${-shade})` : `rgba(143, 193, 234, ${shade})`;
}

// Returns a function that gives the width of a text in the type of an element.
function widthIn(part) {
  const { fontWeight, fontSize, fontFamily } = getComputedStyle(part);
  return (text) => {
    ruler.font = `${fontWeight} ${fontSize} ${fontFamily}`;
    return ruler.measureText(text).width;
  };
}

function widest(texts, width) {
  return [...new Set(texts)].reduce((most, text) => Math.max(most, width(text)), 0);
}

// Counts the lines into which a text breaks in a column that is `room` wide.
function lineCount(text, width, room) {
  let lines = 1, line = "";
  for (const word of text.split(" ")) {
    if (line && width(`${line} ${word}`) > room) [lines, line] = [lines + 1, ""];
    line = line ? `${line} ${word}` : word;
    lines += Math.max(0, Math.ceil(width(word) / room) - 1);
  }
  return lines;
}

// Returns a function that fills the board from a frame. A cell has the room that any frame needs, and keeps its size.
function board(table, frames, cells) {
  const boxes = table.querySelectorAll("td:not(.wall)");
  const bare = (decimal) => decimal.replace("≈ ", "");
  let letters = 4;
  for (const remark of table.querySelectorAll(".remark")) letters = Math.max(letters, 0.8 * remark.textContent.length);
  cells.forEach(([state, name, ends], k) => {
    const parts = [element("small", "", name), element("span", "value"), element("span", "moves")];
    boxes[k].replaceChildren(...parts, ...boxes[k].querySelectorAll(".remark"));
    boxes[k].classList.toggle("ends", ends);
    letters = Math.max(letters, 0.8 * name.length);
    for (const [decimal, , actions] of frames.map((frame) => frame.entries[state])) {
      const moves = actions.reduce((sum, action) => sum + (MOVES.includes(action) ? 1.4 : action.length), 0);
      letters = Math.max(letters, bare(decimal).length, moves);
    }
  });
  table.style.setProperty("--cell-letters", letters);
  return (frame) =>
    cells.forEach(([state, name, ends], k) => {
      const [decimal, , actions, shade] = frame.entries[state];
      const [, value, moves, ...remarks] = boxes[k].children;
      const words = ends && !actions.length ? ["end"] : actions;
      value.textContent = bare(decimal);
      moves.replaceChildren(...words.map((w) => (MOVES.includes(w) ? element("i", w) : element("span", "", w))));
      boxes[k].style.background = colour(shade);
      boxes[k].setAttribute("aria-label", [name, ...remarks.map((r) => r.textContent), decimal, ...words].join(", "));
    });
}

// Fills a cell with what is `shown` and, if something is `hidden`, a fold that stays as the reader left it.
function fillFolded(cell, shown, hidden = [], rest = "") {
  const open = cell.fold?.open ?? false;
  if (!hidden.length) return cell.replaceChildren(shown);
  const summary = element("summary", "", shown);
  summary.dataset.rest = rest;
  cell.fold = Object.assign(element("details", "fold"), { open });
  cell.fold.append(summary, ...hidden);
  cell.replaceChildren(cell.fold);
}

function fillActions(cell, actions, fits) {
  if (fits(actions.join(", "))) return fillFolded(cell, actions.join(", "));
  const start = (count) => actions.slice(0, count).map((action) => `${action}, `).join("");
  const rest = (count) => (count ? `+${actions.length - count}` : `${actions.length} tie`);
  let count = 0;
  while (count + 1 < actions.length && fits(`▶ ${start(count + 1)}${rest(count + 1)}`)) count += 1;
  fillFolded(cell, start(count), [actions.slice(count).join(", ")], rest(count));
}

function fillExact(cell, exact, fits) {
  if (fits(exact)) return fillFolded(cell, exact);
  // A fraction that is too long for a line breaks before its slash, rather than between two digits.
  fillFolded(cell, "", exact.split(/(?=\/)/).flatMap((part) => [element("wbr", ""), part]), "show");
}

// Returns a function that fills the table from a frame. Its columns suit every frame, and its rows keep their height.
function figures(table, frames) {
  const rows = [...table.tBodies[0].rows];
  const entries = frames.flatMap((frame) => frame.entries);
  let fits = null;
  let fittedTo = null;

  function fit(whole) {
    const widths = [...rows[0].cells].map(widthIn);
    const padding = 2 * parseFloat(getComputedStyle(rows[0].cells[0]).paddingLeft) + 2;
    const header = table.rows[0].cells;
    const words = (k) => widest(header[k].textContent.split(whole > 600 ? "\n" : " "), widthIn(header[k]));
    const need = (k, texts) => padding + Math.max(words(k), widest(texts, widths[k]));
    const names = Math.min(need(0, rows.map((row) => row.cells[0].textContent)), 0.25 * whole);
    const values = need(1, entries.map(([decimal]) => decimal));
    const left = whole - names - values;
    const best = Math.min(need(2, entries.map(([, , actions]) => actions.join(", "))), 0.6 * left);
    const columns = [names, values, Math.max(best, need(2, ["▶ 99 tie"])), 0];
    columns[3] = Math.max(left - columns[2], need(3, ["▶ show"]));
    columns.forEach((width, k) => header[k].style.setProperty("--width", `${Math.floor(width)}px`));
    table.classList.add("steady");
    // Every row has the lines that the longest action needs, so a single action is never folded away.
    const count = (k, text) => lineCount(text, widths[k], columns[k] - padding);
    const lines = Math.max(1, widest(entries.flatMap(([, , actions]) => actions), (action) => count(2, action)));
    table.style.setProperty("--lines", lines);
    fits = { actions: (text) => count(2, text) <= lines, exact: (text) => count(3, text) === 1 };
    fittedTo = whole;
  }

  return (frame) => {
    const whole = table.closest(".player").clientWidth;
    if (whole !== fittedTo) fit(whole);
    rows.forEach(({ cells }, state) => {
      const [decimal, exact, actions, shade] = frame.entries[state];
      cells[1].textContent = decimal;
      cells[1].style.background = colour(shade);
      fillActions(cells[2], actions, fits.actions);
      fillExact(cells[3], exact, fits.exact);
    });
  };
}

// Returns a function that moves a line across the plotting area of a picture to the place of a frame.
function cursor(area) {
  const box = area.getBBox();
  const line = document.createElementNS(area.namespaceURI, "path");
  line.setAttribute("class", "cursor");
  area.parentNode.append(line);
  return ({ place }) =>
    line.setAttribute("d", place >= 0 && place <= 1 ? `M${box.x + place * box.width} ${box.y}v${box.height}` : "");
}

// Scrolls as little as it can to show the controls together with what they move first.
function keepInView(player, controls) {
  const moved = player.querySelector(".board") ?? player.querySelector(".notes").nextElementSibling;
  let pointing = false;
  function reveal(alsoUpwards) {
    const room = player.getBoundingClientRect().top;
    const below = moved.getBoundingClientRect().bottom + 8 - innerHeight;
    if (room < 0 ? alsoUpwards : below > 0) scrollBy(0, Math.min(room, Math.max(below, 0)));
  }
  // The page must not slip away under a finger, nor leave the curves to which the reader has scrolled.
  controls.addEventListener("pointerdown", () => (pointing = true));
  controls.addEventListener("keydown", () => (pointing = false));
  controls.addEventListener("focusin", () => pointing || reveal(true));
  for (const done of ["change", "click"]) {
    controls.addEventListener(done, () => {
      reveal(false);
      pointing = false;
    });
  }
}

function start(player) {
  const { frames, cells } = JSON.parse(player.querySelector("script").textContent);
  const slider = player.querySelector("input");
  const notes = [...player.querySelector(".notes").children];
  const parts = [
    figures(player.querySelector(".figures table"), frames),
    ...(cells.length ? [board(player.querySelector(".board table"), frames, cells)] : []),
    ...[...player.querySelectorAll("svg .frame")].map(cursor),
  ];
  const buttons = [...player.querySelectorAll("button[data-move]:not([data-move=play])")];
  const play = player.querySelector("[data-move=play]");
  const breakpoints = frames.flatMap((frame, position) => (frame.breakpoint ? [position] : []));
  const targets = {
    back: (now) => now - 1,
    forward: (now) => now + 1,
    earlier: (now) => breakpoints.filter((position) => position < now).pop(),
    later: (now) => breakpoints.find((position) => position > now),
  };
  const target = (move) => targets[move](slider.valueAsNumber);
  let timer = null;

  function show(position) {
    const frame = frames[position];
    if (!frame) return;
    slider.value = position;
    slider.setAttribute("aria-valuetext", frame.title + (frame.breakpoint ? ", a breakpoint" : ""));
    player.querySelector("output").textContent = frame.title;
    notes.forEach((note, k) => note.classList.toggle("note", k === frame.note));
    player.classList.toggle("at-breakpoint", frame.breakpoint);
    parts.forEach((fill) => fill(frame));
    // A button that is really disabled would lose the keyboard's focus.
    buttons.forEach((button) => button.setAttribute("aria-disabled", !frames[target(button.dataset.move)]));
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    if (play) play.textContent = "Play";
  }

  function goTo(position) {
    pause();
    show(position);
  }

  slider.addEventListener("input", () => goTo(slider.valueAsNumber));
  buttons.forEach((button) => button.addEventListener("click", () => goTo(target(button.dataset.move))));
  play?.addEventListener("click", () => {
    if (timer) return pause();
    if (!frames[target("forward")]) show(0);
    play.textContent = "Pause";
    timer = setInterval(() => {
      show(target("forward"));
      if (!frames[target("forward")]) pause();
    }, 600);
  });

  const ticks = element("div", "ticks");
  for (const position of breakpoints) {
    ticks.appendChild(element("i", "")).style.left = `${(100 * position) / (frames.length - 1)}%`;
  }
  slider.after(ticks);
  keepInView(player, player.querySelector(".controls"));
  show(slider.valueAsNumber);
  addEventListener("resize", () => show(slider.valueAsNumber));
  // Going back to the page, a browser restores the slider after this script has run.
  addEventListener("pageshow", () => setTimeout(() => show(slider.valueAsNumber)));
}

document.querySelectorAll(".player").forEach(start);
// What scrolls sideways must be reachable by keyboard.
for (const wide of document.querySelectorAll(".scrolls")) {
  if (wide.scrollWidth > wide.clientWidth) wide.tabIndex = 0;
}
