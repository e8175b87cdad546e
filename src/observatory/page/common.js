// The scripts of this folder are joined into one module, in the order that page.c gives.
// Whatever comes from the program enters the document as a text node: the page's policy forbids any other way.

const data = JSON.parse(document.getElementById("data").textContent);

// What the reader has chosen. It is kept in the address, so a view can be reloaded.
const view = { station: 0, sample: -1, moment: 0, frame: 0, object: 0, collection: -1 };

// Control and direction characters could hide or reorder what is around them.
const plain = (text) =>
  String(text).replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (character) =>
    character === "\n" ? "\\n" : `\\u${character.codePointAt(0).toString(16).padStart(4, "0")}`,
  );

function fill(node, classes, parts) {
  if (classes.length) node.setAttribute("class", classes.join(" "));
  for (const part of parts.flat(Infinity)) {
    if (part === null || part === undefined || part === false) continue;
    if (part instanceof Node) node.append(part);
    else if (typeof part !== "object") node.append(plain(part));
    else for (const [name, value] of Object.entries(part)) setProperty(node, name, value);
  }
  return node;
}

function setProperty(node, name, value) {
  if (value === null || value === undefined || value === false) return;
  if (name === "class") node.classList.add(value);
  else if (name === "style") for (const [key, each] of Object.entries(value)) node.style.setProperty(key, each);
  else if (typeof value === "function") node.addEventListener(name, value);
  else node.setAttribute(name, plain(value));
}

// html("td.number", { title: "…" }, "text", child): objects give attributes, styles and listeners.
function html(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag || "div"), classes, parts);
}

function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

// `key` finds the button again after a redraw, so that it keeps the focus.
const button = (classes, key, click, ...parts) =>
  html(`button${classes}`, { type: "button", "data-key": key, click }, parts);

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const greatest = (numbers) => numbers.reduce((most, each) => Math.max(most, each), 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const count = (number) => number.toLocaleString("en-US");
const several = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const rounded = (value) => String(Number(value.toPrecision(value < 1000 ? 3 : 4)));
const percent = (part, whole) => `${whole ? Math.round((100 * part) / whole) : 0}%`;
const shortName = (name) => name.replace(/^.*[./](?=[^0-9])/, "").replace(/^[^$]+\$(?=[A-Za-z])/, "") || name;
const shortMember = (name) => name.replace(/^(.*)\.([^.]*)$/, (_, holder, member) => `${shortName(holder)}.${member}`);

function size(bytes) {
  const power = clamp(Math.floor(Math.log2(bytes || 1) / 10), 0, 4);
  return `${rounded(bytes / 1024 ** power)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

function duration(microseconds) {
  const units = [
    [36e8, "h"],
    [6e7 * 2, "min", 6e7],
    [1e6, "s"],
    [0, "ms", 1e3],
  ];
  const [least, name, unit = least] = units.find(([from]) => microseconds >= from) ?? units[3];
  return `${rounded(microseconds / unit)} ${name}`;
}

// The last index whose key is at most `wanted`, in a list that is sorted by it; -1 if there is none.
function lastAtMost(list, wanted, key = (item) => item) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (key(list[middle]) <= wanted) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function nearest(list, wanted, key) {
  const before = Math.max(0, lastAtMost(list, wanted, key));
  const after = Math.min(list.length - 1, before + 1);
  return wanted - key(list[before]) <= key(list[after]) - wanted ? before : after;
}

const card = (title, aside, ...parts) =>
  html("section.card", html(".caption", html("h3", title), aside && html("span", aside)), parts);
const notice = (...parts) => html("p.notice", parts);
const swatch = (colour) => html("i.swatch", { style: { background: `var(--${colour})` } });
const legend = (entries) =>
  html(
    "p.legend",
    entries.map(([colour, name]) => html("span", swatch(colour), name)),
  );
const meter = (part, whole, colour) =>
  html(
    "span.meter",
    html("i", { style: { width: `${(100 * part) / (whole || 1)}%`, background: `var(--${colour})` } }),
  );
const scroller = (classes, key, label, ...parts) =>
  html(`.scroller${classes}`, { tabindex: 0, role: "group", "aria-label": label, "data-key": key }, parts);

// A heading that starts with "#" is that of a column of numbers.
function table(headings, rows) {
  const cell = (tag, index, content) => html(tag, { class: headings[index].startsWith("#") && "number" }, content);
  const head = headings.map((heading, index) => cell("th", index, heading.replace("#", "")));
  const body = rows.map((row) =>
    html(
      "tr",
      row.map((content, index) => cell("td", index, content)),
    ),
  );
  return html("table", html("thead", html("tr", head)), html("tbody", body));
}

// Charts. Time runs from left to right, between margins that all of them share.

const MARGIN = { left: 116, right: 24 };

function ticks(limit, steps, most) {
  const step = steps.find((each) => limit / each <= most) ?? limit;
  return Array.from({ length: Math.floor(limit / step) + 1 }, (_, index) => index * step);
}

const BYTE_STEPS = Array.from({ length: 34 }, (_, power) => 2 ** (10 + power));
const TIME_STEPS = [
  ...[1e3, 1e4, 1e5, 1e6].flatMap((unit) => [unit, 2 * unit, 5 * unit]),
  ...[10, 20, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400, 604800].map((seconds) => seconds * 1e6),
];

function timeScale(width) {
  const room = width - MARGIN.left - MARGIN.right;
  return {
    width,
    x: (time) => MARGIN.left + (room * time) / data.run.time,
    timeAt: (event) =>
      ((event.clientX - event.currentTarget.getBoundingClientRect().left - MARGIN.left) / room) * data.run.time,
  };
}

const timeAxis = (scale, y) =>
  ticks(data.run.time, TIME_STEPS, scale.width / 130).map((time) =>
    svg("text.axis", { x: scale.x(time), y, "text-anchor": "middle" }, time ? duration(time) : "0"),
  );

// Points are [time, ...bytes], with a colour for each layer from the bottom up.
function stackedAreas(scale, points, colours, top, bottom) {
  const limit = greatest(points.map(([, ...layers]) => sum(layers))) * 1.06 || 1;
  const y = (bytes) => bottom - ((bottom - top) * bytes) / limit;
  const edge = (layers) =>
    points.map(([time, ...bytes]) => `${scale.x(time).toFixed(1)},${y(sum(bytes.slice(0, layers))).toFixed(1)}`);
  return [
    ticks(limit, BYTE_STEPS, 5).map((bytes) => [
      svg("line.rule", { x1: MARGIN.left, x2: scale.width - MARGIN.right, y1: y(bytes), y2: y(bytes) }),
      svg("text.axis", { x: MARGIN.left - 10, y: y(bytes) + 4, "text-anchor": "end" }, bytes ? size(bytes) : "0"),
    ]),
    colours.map((colour, layer) =>
      svg("polygon", {
        points: [...edge(layer + 1), ...edge(layer).reverse()].join(" "),
        style: { fill: `var(--${colour})` },
      }),
    ),
  ];
}
