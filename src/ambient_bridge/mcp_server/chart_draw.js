// Draws the forms of views/past/charts.py. Whatever came from the home goes in as text, never as markup.

const HOUR = 3600;
const DAY = 24 * HOUR;
const TIME_STEPS = [60, 300, 900, 1800, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY];
const RESTING = ["off", "closed", "locked", "idle", "disarmed", "docked", "standby", "away"];
const LACKING = ["unavailable", "unknown"];
const MOST_LANES = 8;
const PREVIOUS = [["This period", "var(--main)"], ["Previous period", "var(--before)"]];

const byId = (id) => document.getElementById(id);
const given = (value) => value !== null && value !== undefined;

function add(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent instanceof SVGElement;
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// Times are the home's, wherever the reader is.
function wording({ zone, unit }, locale) {
  const format = (options) => new Intl.DateTimeFormat(locale, { timeZone: zone, ...options });
  const [day, clock] = [{ day: "numeric", month: "short" }, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }];
  const stamp = (options) => ((formatter) => (at) => formatter.format(at * 1000))(format(options));
  const offsets = new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  const number = (value) => value.toLocaleString(locale, { maximumFractionDigits: Math.abs(value) < 1 ? 6 : 3 });
  return {
    number,
    amount: (value) => (typeof value === "number" ? `${number(value)} ${unit ?? ""}`.trim() : value),
    clock: stamp(clock),
    day: stamp(day),
    month: stamp({ month: "short", year: "numeric" }),
    moment: stamp({ ...day, ...clock }),
    dated: stamp({ ...day, ...clock, year: "numeric" }),
    offset(at) {
      const [, sign, hours, minutes] = /GMT([+-])(\d\d):(\d\d)/.exec(offsets.format(at * 1000)) ?? [, "+", 0, 0];
      return (sign === "-" ? -1 : 1) * (hours * HOUR + minutes * 60);
    },
  };
}

function timeTicks({ start, end }, words, most) {
  const step = TIME_STEPS.find((seconds) => (end - start) / seconds <= most);
  const [first, last] = [start + words.offset(start), end + words.offset(end)];
  const walls = [];
  if (step) {
    const monday = step >= 7 * DAY ? 4 * DAY : 0;
    for (let wall = Math.ceil((first - monday) / step) * step + monday; wall <= last; wall += step) walls.push(wall);
  } else {
    const needed = (end - start) / (30.5 * DAY) / (most * 0.8);
    const months = [1, 2, 3, 6].find((count) => count >= needed) ?? Math.ceil(needed / 12) * 12;
    const year = new Date(first * 1000).getUTCFullYear();
    for (let n = 0; Date.UTC(year, n) / 1000 <= last; n += months) walls.push(Date.UTC(year, n) / 1000);
  }
  const ticks = walls.map((wall) => {
    const at = wall - words.offset(wall - words.offset(wall));
    return [at, !step ? words.month(at) : wall % DAY ? words.clock(at) : words.day(at)];
  });
  return [...new Map(ticks)].filter(([at]) => at >= start && at <= end);
}

function valueTicks(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = least === most ? Math.abs(least) / 20 || 1 : 0;
  const [low, high] = [least && least - margin, most + margin];
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= 5) * power;
  const [from, to] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: to - from + 1 }, (_, n) => Number(((from + n) * step).toPrecision(12)));
}

// The time axis, under an area `height` tall that leaves room on its left for `labels`.
function frame(chart, words, height, labels) {
  const width = Math.max(byId("plot").clientWidth, 120);
  const svg = add(byId("plot"), "svg", { viewBox: `0 0 ${width} ${height + 22}`, height: height + 22, role: "img" });
  svg.setAttribute("aria-label", `${chart.title}. The arrow keys read out its values.`);
  const texts = labels.map((label) => add(svg, "text", { "text-anchor": "end", dy: "0.32em" }, label));
  const left = Math.max(...texts.map((text) => text.getComputedTextLength())) + 8;
  for (const text of texts) text.setAttribute("x", left - 8);
  const x = (at) => left + ((at - chart.start) / (chart.end - chart.start || 1)) * (width - left - 2);
  for (const [tick, label] of timeTicks(chart, words, Math.max((width - left) / 56, 2))) {
    // A date goes under the middle of its day's bar.
    const bar = chart.form === "bars" && chart.points.find(([start]) => start === tick);
    const daily = chart.form === "bars" && chart.points.some(([start, end]) => end - start > HOUR);
    if (daily && tick === chart.end) continue;
    const at = bar && daily ? (bar[0] + bar[1]) / 2 : tick;
    add(svg, "line", { class: "rule", x1: x(at), x2: x(at), y1: height, y2: height + 5 });
    const text = add(svg, "text", { y: height + 17, "text-anchor": "middle" }, label);
    text.setAttribute("x", Math.min(x(at), width - text.getComputedTextLength() / 2));
  }
  return { svg, x, texts, left, width, height };
}

function valueFrame(chart, words, values) {
  const ticks = valueTicks(values.filter(given));
  const area = frame(chart, words, byId("plot").clientWidth < 400 ? 160 : 200, ticks.map(words.number));
  const y = (value) => area.height - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (area.height - 8);
  ticks.forEach((tick, n) => {
    area.texts[n].setAttribute("y", y(tick));
    add(area.svg, "line", { class: "rule", x1: area.left, x2: area.width, y1: y(tick), y2: y(tick) });
  });
  return { ...area, y };
}

const spells = ({ points, end }) => points.map(([at, value], n) => [at, points[n + 1]?.[0] ?? end, value]);
const during = (words, start, end) => `${words.moment(start)} – ${words.moment(end)}`;

// Rows that follow one another without a gap, and have a value at `index`.
function runs(rows, index) {
  const found = [];
  for (const row of rows.filter((each) => given(each[index]))) {
    if (found.at(-1)?.at(-1)[1] === row[0]) found.at(-1).push(row);
    else found.push([row]);
  }
  return found;
}

function box({ svg, x }, kind, start, end, top, height) {
  const width = Math.max(x(end) - x(start), 2);
  add(svg, "rect", { class: kind, x: Math.min(x(start), x(end) - 1), y: top, width, height });
}

function line(chart, words) {
  const rows = spells(chart);
  const area = valueFrame(chart, words, rows.map((row) => row[2]));
  const { svg, x, y } = area;
  const gaps = rows.filter((row) => !given(row[2]));
  for (const [start, end] of gaps) box(area, "gap", start, end, 8, area.height - 8);
  for (const run of runs(rows, 2)) {
    const steps = run.map(([start, end, value]) => `${x(start)},${y(value)} ${x(end)},${y(value)}`);
    add(svg, "path", { class: "line", d: `M${steps.join(" ")}` });
  }
  pointAt(area, rows, ([start, end, value]) => `${words.amount(value) ?? "No value"}\n${during(words, start, end)}`);
  return gaps.length ? [["No value", "var(--rest)"]] : [];
}

function states(chart, words) {
  const rows = spells(chart);
  const order = (state) => RESTING.includes(state) + 2 * LACKING.includes(state);
  const all = [...new Set(rows.map((row) => row[2]))].sort((a, b) => order(a) - order(b));
  const lanes = all.length > MOST_LANES ? [...all.slice(0, MOST_LANES - 1), "other"] : all;
  const labels = lanes.map((state) => (state.length > 14 ? `${state.slice(0, 13)}…` : state));
  const area = frame(chart, words, lanes.length * 30, labels);
  area.texts.forEach((text, n) => {
    text.setAttribute("y", n * 30 + 15);
    add(area.svg, "line", { class: "rule", x1: area.left, x2: area.width, y1: n * 30 + 15, y2: n * 30 + 15 });
  });
  for (const [start, end, state] of rows) {
    const lane = Math.min(all.indexOf(state), lanes.length - 1);
    box(area, ["held", "resting", "lacking"][order(state)], start, end, lane * 30 + 5, 20);
  }
  pointAt(area, rows, ([start, end, state]) => `${state}\n${during(words, start, end)}`);
  return [];
}

function bucketWords(words) {
  return ([start, end, value, before, least, most]) => {
    const range = given(least) ? ` (${words.number(least)} to ${words.number(most)})` : "";
    const previous = given(before) ? `\nPrevious: ${words.amount(before)}` : "";
    return `${words.amount(value)}${range}${previous}\n${during(words, start, end)}`;
  };
}

function bars(chart, words) {
  const rows = chart.points;
  const area = valueFrame(chart, words, [0, ...rows.flatMap((row) => row.slice(2))]);
  const compared = rows.some((row) => given(row[3]));
  const bar = (kind, from, to, value) => {
    const [top, height] = [Math.min(area.y(value), area.y(0)), Math.abs(area.y(value) - area.y(0))];
    add(area.svg, "rect", { class: kind, x: from, y: top, width: Math.max(to - from, 1), height, rx: 1.5 });
  };
  for (const [start, end, value, before] of rows) {
    const inset = (area.x(end) - area.x(start)) * 0.12;
    const [from, to] = [area.x(start) + inset, area.x(end) - inset];
    if (given(before)) bar("bar-before", from, (from + to) / 2, before);
    bar("bar", compared ? (from + to) / 2 : from, to, value);
  }
  pointAt(area, rows, bucketWords(words));
  return compared ? PREVIOUS : [];
}

function band(chart, words) {
  const rows = chart.points;
  const area = valueFrame(chart, words, rows.flatMap((row) => row.slice(2)));
  const through = (run, index) => {
    const corners = run.map((row) => [(row[0] + row[1]) / 2, row[index]]);
    const whole = [[run[0][0], run[0][index]], ...corners, [run.at(-1)[1], run.at(-1)[index]]];
    return whole.map(([at, value]) => `${area.x(at)},${area.y(value)}`);
  };
  const path = (kind, corners) => add(area.svg, "path", { class: kind, d: `M${corners.join(" ")}` });
  for (const run of runs(rows, 4)) path("band", [...through(run, 4), ...through(run, 5).reverse()]);
  for (const run of runs(rows, 3)) path("line-before", through(run, 3));
  for (const run of runs(rows, 2)) path("line", through(run, 2));
  pointAt(area, rows, bucketWords(words));
  const range = runs(rows, 4).length ? [["Lowest to highest", "color-mix(in srgb, var(--main) 22%, transparent)"]] : [];
  return [["Mean", "var(--main)"], ...range, ...(runs(rows, 3).length ? [PREVIOUS[1]] : [])];
}

function ranking({ points }, words) {
  const most = Math.max(...points.flatMap((row) => row.slice(1))) || 1;
  for (const [name, value, before] of points) {
    const row = add(byId("plot"), "div", { class: "rank" });
    add(row, "span", {}, name);
    const figure = add(row, "b", {}, words.amount(value));
    if (given(before)) add(figure, "small", {}, ` was ${words.number(before)}`);
    for (const each of [value, before].filter(given)) add(row, "i").style.width = `${Math.max(each / most, 0) * 100}%`;
  }
  return points.some((row) => given(row[2])) ? PREVIOUS : [];
}

// Reads out the row under the pointer, or the one that the arrow keys have reached.
function pointAt({ svg, x, width, height }, rows, describe) {
  const plot = byId("plot");
  const cursor = add(svg, "line", { class: "cursor", y1: 0, y2: height, visibility: "hidden" });
  const tip = add(plot, "div", { id: "tip", role: "status", hidden: "" });
  let current = -1;
  const select = (index, at = (x(rows[index][0]) + x(rows[index][1])) / 2) => {
    current = index;
    tip.textContent = describe(rows[index]);
    tip.hidden = false;
    const beside = at > width / 2 ? at - tip.offsetWidth - 8 : Math.min(at + 8, width - tip.offsetWidth);
    tip.style.left = `${Math.max(beside, 0)}px`;
    cursor.setAttribute("transform", `translate(${at})`);
    cursor.setAttribute("visibility", "visible");
  };
  plot.tabIndex = 0;
  plot.onpointermove = plot.onpointerdown = (event) => {
    const at = Math.max(event.clientX - svg.getBoundingClientRect().left, x(rows[0][0]));
    select(rows.findLastIndex((row) => x(row[0]) <= at), at);
  };
  plot.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) select(Math.min(Math.max(current + step, 0), rows.length - 1));
  };
  plot.onpointerleave = plot.onblur = (event) => {
    if (event.pointerType === "touch") return;
    tip.hidden = true;
    cursor.setAttribute("visibility", "hidden");
  };
}

const FORMS = { line, states, bars, band, ranking };

function draw(chart, locale) {
  const words = wording(chart, locale);
  const plot = byId("plot");
  for (const id of ["figures", "plot", "legend", "notes"]) byId(id).replaceChildren();
  plot.onpointermove = plot.onpointerdown = plot.onkeydown = null;
  plot.removeAttribute("tabindex");
  const stamp = chart.end - chart.start > 180 * DAY ? words.dated : words.moment;
  byId("title").textContent = chart.title;
  byId("span").textContent = `${stamp(chart.start)} – ${stamp(chart.end)} · ${chart.zone}`;
  for (const [label, value] of chart.figures) {
    const figure = add(byId("figures"), "div");
    add(figure, "dt", {}, label);
    add(figure, "dd", {}, words.amount(value));
  }
  for (const [label, colour] of FORMS[chart.form](chart, words)) {
    const key = add(byId("legend"), "span");
    add(key, "i").style.background = colour;
    key.append(label);
  }
  for (const note of chart.notes) add(byId("notes"), "p", {}, note);
}
