"use strict";
// Nothing is solved here. What a student types is read as an exact fraction, and compared with stored figures.

// A fraction is a pair of BigInts, of which the second is positive.
class Unreadable extends Error {}
const LONGEST = 200, HIGHEST_POWER = 60, MOST_DIGITS = 20000;
const ZERO = [0n, 1n], ONE = [1n, 1n], HALF = [1n, 2n];
const add = ([a, b], [c, d]) => [a * d + c * b, b * d];
const negated = ([a, b]) => [-a, b];
const times = ([a, b], [c, d]) => [a * c, b * d];
const size = ([a, b]) => [a < 0n ? -a : a, b];
const atMost = ([a, b], [c, d]) => a * d <= c * b;
const equal = ([a, b], [c, d]) => a * d === c * b;
const within = (x, y, radius) => atMost(size(add(x, negated(y))), radius);
const tenTo = (k) => (k < 0 ? [1n, 10n ** BigInt(-k)] : [10n ** BigInt(k), 1n]);
const stored = (text) => (text.endsWith("inf") ? text : [...text.split("/").map(BigInt), 1n].slice(0, 2));

function inverse([a, b]) {
  if (a === 0n) throw new Unreadable("It divides by zero.");
  return a < 0n ? [-b, -a] : [b, a];
}

function power(base, [top, bottom]) {
  const exponent = top / bottom, count = exponent < 0n ? -exponent : exponent;
  if (top % bottom || count > HIGHEST_POWER || String(base).length * Number(count) > MOST_DIGITS) {
    throw new Unreadable("A power must be a small whole number.");
  }
  return (exponent < 0n ? inverse(base) : base).map((part) => part ** count);
}

// The exponent e with 10^e ≤ |x| < 10^(e+1), and 0 for 0
function magnitude(x) {
  const guess = String(size(x)[0]).length - String(x[1]).length;
  return x[0] === 0n ? 0 : atMost(tenTo(guess), size(x)) ? guess : guess - 1;
}

// A decimal, with the worth of its last digit. An integer has none, as it claims to be exact.
function numeral(text) {
  const parts = /^([-+]?)(\d*)(?:\.(\d+)(?:e([-+]?\d{1,2}))?)?(%?)$/i.exec(text);
  if (!parts || !(parts[2] || parts[3])) return null;
  const [, sign, whole, decimals = "", exponent = "0", percent] = parts;
  const unit = tenTo(Number(exponent) - decimals.length - (percent ? 2 : 0));
  return { value: times([BigInt(sign + whole + decimals), 1n], unit), unit: decimals || percent ? unit : null };
}

// The value of arithmetic with + - * / ^ and brackets, where each symbol has its number in `point`
function evaluated(text, point) {
  const tokens = text.replaceAll("**", "^").match(/\d*\.?\d+|\p{L}[\p{L}\d_]*|\S/gu) ?? [];
  const takes = (...signs) => signs.includes(tokens[0]) && tokens.shift();
  const startsFactor = () => /^[(\p{L}]/u.test(tokens[0] ?? "");

  function symbol(word) {
    const name = Object.hasOwn(point, word) ? word : /^(g|gamma)$/i.test(word) ? "γ" : word;
    if (Object.hasOwn(point, name)) return stored(point[name]);
    const names = Object.keys(point).join(", ");
    throw new Unreadable(names ? `Write a formula in ${names}, with * between symbols.` : "Write a number.");
  }
  function atom() {
    const token = tokens.shift() ?? "";
    if (token !== "(") return numeral(token)?.value ?? symbol(token);
    const value = sum();
    if (!takes(")")) throw new Unreadable("A bracket is not closed.");
    return value;
  }
  function signed() {
    if (takes("-")) return negated(signed());
    if (takes("+")) return signed();
    const base = atom();
    return takes("^") ? power(base, signed()) : base;
  }
  function product() {
    let value = signed();
    for (let sign; (sign = takes("*", "/") || startsFactor()); ) {
      value = times(value, sign === "/" ? inverse(signed()) : signed());
      if (sign === "/" && startsFactor()) throw new Unreadable("Use brackets to show where the divisor ends.");
    }
    return value;
  }
  function sum() {
    let value = product();
    for (let sign; (sign = takes("+", "-")); ) value = add(value, sign === "-" ? negated(product()) : product());
    return value;
  }
  const value = sum();
  if (tokens.length) throw new Unreadable("Write one number or formula.");
  return value;
}

// What was typed: its value at each point, and for a plain number the worth of its last digit
function read(typed, points) {
  let text = typed.replace(/[−–]/g, "-").replace(/[×·]/g, "*").replaceAll("²", "^2").replaceAll("³", "^3");
  text = text.replace(/^[VQ][^=≈]*(?:=|(?=≈))/i, "").replace(/^=/, "").trim();
  const about = /^(?:[~≈]|about|approx(?:imately|\.)?|roughly) */i.exec(text);
  text = text.slice(about ? about[0].length : 0);
  const mixed = /^([-+]?)(\d+) (\d+)\/(\d+)$/.exec(text);
  if (mixed && BigInt(mixed[3]) < BigInt(mixed[4])) text = `${mixed[1]}(${mixed[2]} + ${mixed[3]}/${mixed[4]})`;
  if (text.length > LONGEST) throw new Unreadable("It is too long.");
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) throw new Unreadable("Its comma could mean two things.");
  if (/^[-+]?[\d.,/ ]+\([\d.,/ ]+\)$|\de[-+]?\d/i.test(text) && !numeral(text)) throw new Unreadable("Write one plain number.");
  const endless = /^([-+]?) *(?:∞|inf(?:inity)?|oo)$/i.exec(text);
  if (endless) return { values: points.map(() => (endless[1] === "-" ? "-inf" : "inf")), unit: null };
  const plain = numeral(text.replace(/^([-+]?\d+),(\d+)$/, "$1.$2"));
  if (plain) return { values: points.map(() => plain.value), unit: plain.unit ?? (about && ONE), isPlain: true };
  const fraction = /^[-+]?\d+ ?\/ ?(\d+)$/.exec(text);
  if (about && !fraction) throw new Unreadable("After ≈, write a decimal or a fraction.");
  return { values: points.map((point) => evaluated(text, point)), unit: about && [1n, BigInt(fraction[1])] };
}

// The status of one typed value against a stored one, with a remark. The rules are those of `exactmdp check`.
function judged(value, { unit, isPlain }, exact, { digits, places, tolerance, relative }) {
  if (typeof value === "string" || typeof exact === "string") return [value === exact ? "exact" : "wrong"];
  if (equal(value, exact)) return ["exact"];
  if (tolerance !== null) {
    return [within(value, exact, times(stored(tolerance), relative ? size(exact) : ONE)) ? "rounded" : "wrong"];
  }
  const exponents = [...(places === null ? [] : [-places]), ...(digits ? [magnitude(value) - digits + 1] : [])];
  const asked = exponents.length ? Math.min(...exponents) : null;
  if (!unit && isPlain && asked !== null && asked >= 0) {
    let zeros = 0; // whole numbers were asked for, and their last zeros may only hold places
    while (zeros < asked && value[0] % tenTo(zeros + 1)[0] === 0n) zeros++;
    unit = tenTo(zeros);
  }
  if (!unit) return ["wrong", isPlain && within(value, exact, HALF) ? "A whole number counts as exact." : ""];
  if (!within(value, exact, times(unit, HALF))) return ["wrong"];
  const isEnough = asked === null || (atMost(unit, tenTo(asked)) && !(digits && equal(value, ZERO)));
  return isEnough ? ["rounded"] : ["wrong", "It has too few digits."];
}

const BY_DIGITS = { digits: null, places: null, tolerance: null, relative: false };
const perhaps = (slips) => (slips.length ? `Perhaps ${[...new Set(slips)].join("; or ")}.` : "");

function verdict(typed, field, standard) {
  if (field.options) {
    const option = field.options[Number(typed)];
    if (option.right) return ["exact"];
    return ["wrong", option.feedback?.replace(/^Wrong\. ?/, "") ?? perhaps(option.slips)];
  }
  const figure = read(typed, field.points), isFormula = field.points.length > 1;
  const against = (figures, rules) => {
    const found = figures.map((text, k) =>
      isFormula && !figure.isPlain
        ? judged(figure.values[k], {}, stored(text), BY_DIGITS)
        : judged(figure.values[k], figure, stored(text), rules),
    );
    return found.find(([status]) => status === "wrong") ?? found[0];
  };
  const [status, remark] = against(field.figures, standard);
  if (status !== "wrong" || against(field.figures, BY_DIGITS)[0] !== "wrong") return [status, remark];
  const fitting = field.slips.filter((slip) => against(slip.figures, BY_DIGITS)[0] !== "wrong");
  return [status, perhaps(fitting.map((slip) => slip.text)) || remark];
}

// The page

const WORDS = { exact: "Right.", rounded: "Right, as rounded.", wrong: "Wrong.", unreadable: "This cannot be read." };
const variants = JSON.parse(document.getElementById("variants").textContent);
const [picker, statement, questions, working] = ["variant", "statement", "questions", "working"].map((id) =>
  document.getElementById(id),
);

function element(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addField(form, field) {
  const label = element(form, "label", { textContent: field.label || "Your answer" });
  const input = element(label, field.options ? "select" : "input", { autocomplete: "off", spellcheck: false });
  input.autocapitalize = "off";
  if (field.options) input.append(new Option("", ""), ...field.options.map((option, k) => new Option(option.text, k)));
  const output = element(form, "output");
  input.addEventListener("input", () => show(output, "blank"));
  return { field, input, output };
}

function show(output, status, remark = "") {
  output.dataset.status = status;
  output.textContent = `${WORDS[status] ?? ""} ${remark}`.trim();
}

function addQuestion(question) {
  const form = element(questions, "form", { innerHTML: question.prompt });
  const places = question.fields.map((field) => addField(form, field));
  element(form, "button", { textContent: "Check" });
  const solution = element(form, "details", { hidden: true });
  solution.innerHTML = `<summary>The answer, and why</summary>${question.solution}`;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    for (const { field, input, output } of places) {
      const typed = input.value.trim();
      try {
        show(output, ...(typed ? verdict(typed, field, question.standard) : ["blank", "Give an answer first."]));
        if (typed) solution.hidden = working.hidden = false;
      } catch (error) {
        if (!(error instanceof Unreadable)) throw error;
        show(output, "unreadable", error.message);
      }
    }
  });
}

function showVariant() {
  const variant = variants[picker.selectedIndex];
  statement.innerHTML = variant.statement;
  statement.querySelector(".graph")?.append(document.getElementById("graph").content.cloneNode(true));
  questions.replaceChildren();
  variant.questions.forEach(addQuestion);
  working.lastElementChild.innerHTML = variant.working;
  Object.assign(working, { hidden: true, open: false });
}

picker.append(...variants.map((variant) => new Option(variant.id)));
picker.addEventListener("change", showVariant);
showVariant();
