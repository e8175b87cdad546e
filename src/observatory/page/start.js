// The frame of the page. A station has a question, an answer, a track to move along, and `draw`, which gives its parts.

const stations = [processStation, programStation, frameStation, bytesStation, heapStation];
const panel = document.getElementById("station");
const tabs = stations.map((station, index) =>
  button(
    "",
    null,
    () => choose({ station: index }),
    { role: "tab", id: `tab${index}` },
    html("span", index + 1),
    station.name,
  ),
);
let opened = null;

const isEmpty = (station) => station.needsFilm && !moments.length;

function moveTo(position) {
  const station = stations[view.station];
  if (station.track.length && !isEmpty(station)) station.track.go(clamp(position, 0, station.track.length - 1));
}

const moveBy = (distance) => moveTo(stations[view.station].track.position() + distance);

// The controls last as long as the station is open, so that the slider can be dragged.
function openStation(station) {
  const { track } = station;
  const input = (event) => moveTo(Number(event.target.value));
  const slider = html("input", { type: "range", min: 0, max: track.length - 1, "aria-label": track.noun, input });
  const parts = {
    station,
    slider,
    back: button(".step", null, () => moveBy(-1), "← Back"),
    forward: button(".step.forward", null, () => moveBy(1), "Forward →"),
    counter: html("span.counter"),
    status: html(".status", { role: "status" }),
    body: html(".pile"),
  };
  const controls = [parts.back, parts.forward, slider, parts.counter];
  const content = isEmpty(station)
    ? lackOfFilm()
    : [station.needsFilm && filmNotices(), html(".transport", track.length > 1 && controls, parts.status), parts.body];
  panel.replaceChildren();
  fill(
    panel,
    [],
    [
      { "aria-labelledby": `tab${view.station}` },
      html("h2", station.question),
      html("p.answer", station.answer()),
      content,
    ],
  );
  tabs.forEach((tab, index) => {
    tab.setAttribute("aria-selected", index === view.station);
  });
  return parts;
}

function keepInSight(list) {
  const current = list.querySelector(".current, .chosen");
  if (!current) return;
  const top = current.offsetTop - list.scrollTop;
  if (top < 0 || top + current.offsetHeight > list.clientHeight)
    list.scrollTop = current.offsetTop - list.clientHeight / 2;
}

function draw() {
  const station = stations[view.station];
  if (opened?.station !== station) opened = openStation(station);
  if (isEmpty(station)) return;
  const { back, forward, slider, counter, status, body } = opened;
  const keyed = () => [...body.querySelectorAll("[data-key]")];
  const focused = document.activeElement.dataset?.key;
  const scrolls = new Map(keyed().map((each) => [each.dataset.key, [each.scrollLeft, each.scrollTop]]));
  slider.value = station.track.position();
  back.setAttribute("aria-disabled", station.track.position() === 0);
  forward.setAttribute("aria-disabled", station.track.position() === station.track.length - 1);
  counter.textContent = `${station.track.noun} ${count(station.track.position() + 1)} of ${count(station.track.length)}`;
  status.replaceChildren(...html("", station.status()).childNodes);
  body.replaceChildren(...html("", station.draw(body.clientWidth - 2)).childNodes);
  for (const each of keyed()) {
    if (each.dataset.key === focused) each.focus({ preventScroll: true });
    if (!each.classList.contains("scroller")) continue;
    each.scrollTo(...(scrolls.get(each.dataset.key) ?? [0, 0]));
    keepInSight(each);
  }
}

let addressTimer = 0;

function choose(change) {
  Object.assign(view, change);
  draw();
  clearTimeout(addressTimer); // browsers limit how often the address may change
  addressTimer = setTimeout(() => history.replaceState(null, "", `#${new URLSearchParams(view)}`), 200);
}

function readAddress() {
  for (const [name, value] of new URLSearchParams(location.hash.slice(1)))
    if (Object.hasOwn(view, name) && /^-?\d+$/.test(value)) view[name] = Number(value);
  view.station = clamp(view.station, 0, stations.length - 1);
  view.moment = clamp(view.moment, 0, Math.max(0, moments.length - 1));
  draw();
}

// The slider, and a list that has the focus and can scroll sideways, keep their own keys.
function press(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const { key, target } = event;
  const distance = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[key];
  const scrollsSideways = target.matches(".scroller") && target.scrollWidth > target.clientWidth;
  if (stations[Number(key) - 1]) choose({ station: Number(key) - 1 });
  else if (distance && !target.matches("input") && !scrollsSideways) moveBy(distance * (event.shiftKey ? 10 : 1));
  else return;
  event.preventDefault();
}

function describeRun() {
  const { program, vm, time, started, hasEnded, classes, process } = data.run;
  const name = plain(program.replace(/^.*\//, ""));
  document.title = `${name} · Observatory`;
  document.getElementById("program").textContent = name;
  document.getElementById("facts").textContent = [
    `${hasEnded ? "ran" : "running"} for ${duration(time)}`,
    `${count(classes)} classes`,
    `process ${process} on ${vm.split(" ")[0]}`,
    new Date(started).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" }),
  ].join("  ·  ");
}

function offerThemes() {
  const toggle = document.getElementById("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const use = (isDark) => {
    document.documentElement.style.colorScheme = isDark ? "dark" : "light";
    toggle.textContent = isDark ? "Light" : "Dark";
  };
  use(system.matches);
  system.addEventListener("change", () => use(system.matches));
  toggle.addEventListener("click", () => use(toggle.textContent === "Dark"));
}

describeRun();
offerThemes();
document.getElementById("stations").append(...tabs);
addEventListener("keydown", press);
addEventListener("resize", draw);
addEventListener("hashchange", readAddress);
readAddress();
