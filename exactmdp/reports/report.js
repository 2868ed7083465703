"use strict";
// Shows the frames that the solver wrote into the page. No figure is computed here, and labels are set only as text.

const MOVES = ["up", "down", "left", "right", "up-left", "up-right", "down-left", "down-right", "stay"];

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function colour(shade) {
  return shade < 0 ? `rgba(244, 169, 127, ${-shade})` : `rgba(143, 193, 234, ${shade})`;
}

function fillCell(cell, name, [decimal, , actions, shade]) {
  const arrows = actions.filter((action) => MOVES.includes(action)).map((action) => element("i", action));
  const remarks = [...cell.querySelectorAll(".remark")]; // the cell's mark and wind
  cell.replaceChildren(element("small", "", name), element("span", "value", decimal.replace("≈ ", "")), ...arrows);
  cell.append(...remarks);
  cell.style.background = colour(shade);
  cell.setAttribute("aria-label", [name, decimal, ...actions].join(", "));
}

function fillRow(row, [decimal, exact, actions, shade]) {
  row.cells[1].textContent = decimal;
  row.cells[2].textContent = actions.join(", ");
  // A fraction that is too long for a line breaks before its slash, rather than between two digits.
  row.cells[3].replaceChildren(...exact.split(/(?=\/)/).flatMap((part) => [element("wbr", ""), part]));
  row.cells[1].style.background = colour(shade);
}

// Tells the style sheet how much room the board's cells need, in every frame, so that they keep their size.
function sizeBoard(board, frames, cells) {
  let letters = 6; // room for all five moves
  for (const remark of board.querySelectorAll(".remark")) letters = Math.max(letters, 0.8 * remark.textContent.length);
  for (const [state, name] of cells) {
    for (const frame of frames) letters = Math.max(letters, frame.entries[state][0].replace("≈ ", "").length);
    letters = Math.max(letters, 0.8 * name.length);
  }
  board.style.setProperty("--cell-letters", letters);
}

// Returns a function that moves a line across the plotting area of a picture.
function cursor(area) {
  const box = area.getBBox();
  const line = document.createElementNS(area.namespaceURI, "path");
  line.setAttribute("class", "cursor");
  area.parentNode.append(line);
  return (place) =>
    line.setAttribute("d", place >= 0 && place <= 1 ? `M${box.x + place * box.width} ${box.y}v${box.height}` : "");
}

function start(player) {
  const { frames, cells } = JSON.parse(player.querySelector("script").textContent);
  const slider = player.querySelector("input");
  const rows = player.querySelectorAll(".figures tbody tr");
  const boxes = player.querySelectorAll(".board td:not(.wall)");
  const cursors = [...player.querySelectorAll("svg .frame")].map(cursor);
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
    player.querySelector(".note").textContent = frame.note;
    player.classList.toggle("at-breakpoint", frame.breakpoint);
    rows.forEach((row, state) => fillRow(row, frame.entries[state]));
    cells.forEach(([state, name], box) => fillCell(boxes[box], name, frame.entries[state]));
    cursors.forEach((move) => move(frame.place));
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
  if (cells.length) sizeBoard(player.querySelector(".board table"), frames, cells);
  show(slider.valueAsNumber);
  // Going back to the page, a browser restores the slider after this script has run.
  addEventListener("pageshow", () => setTimeout(() => show(slider.valueAsNumber)));
}

document.querySelectorAll(".player").forEach(start);
// What scrolls sideways must be reachable by keyboard.
for (const wide of document.querySelectorAll(".exactmdp, figure")) {
  if (wide.scrollWidth > wide.clientWidth) wide.tabIndex = 0;
}
