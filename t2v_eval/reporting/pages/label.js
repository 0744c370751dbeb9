// A key answers the question that is marked when it is pressed, and only while its video is on screen.
// An answer shows as given only once the server has saved it.

const STEP_SECONDS = 0.1;
const SETTLE_MS = 400; // after a video's last answer, so that a key pressed twice cannot answer the next one
const SLOW_MS = 1000;
const PATIENCE_MS = 10_000;
const RETRY_MS = 1000;
const MOST_TRIES = 3; // to load a video, while the server answers
const GUIDES = [
  "Say yes only if you see the event happen. For a face, give what you see, whatever the story suggests.",
  "Weigh as a whole: the events, coherence, believable behaviour, and how well it is filmed.",
];
const serversName = byId("name").defaultValue; // from --name
let labeller = "";
let tasks = [];
let place = 0;
let task = null;
let current = null; // the marked question; none once the last has been answered
let ready = false;
let answeredAt = -Infinity;
let given = []; // what each answer replaced, for undo
let queue = Promise.resolve();

const players = () => [...byId("videos").querySelectorAll("video")];
const play = (video) => video.play().catch(() => {}); // rejected when the next video replaces it
const isOpen = (listed) => !listed.done && !listed.left_out;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function warn(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

async function call(path, options) {
  const address = options ? path : `${path}?${new URLSearchParams({ labeller })}`;
  const slow = setTimeout(() => (byId("waiting").hidden = false), SLOW_MS);
  try {
    const response = await fetch(address, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!response.ok) throw Object.assign(new Error(`The server answered ${response.status}.`), { status: response.status });
    return await response.json();
  } finally {
    clearTimeout(slow);
    byId("waiting").hidden = true;
  }
}

/** Steps run in the order of the keys. After one fails, those behind it are dropped. */
function enqueue(step) {
  const queued = (queue = queue.then(step));
  queued.then(
    () => warn(""),
    (error) => {
      if (queue !== queued) return;
      queue = Promise.resolve();
      warn(`Not saved: that did not go through. Check that t2v-eval label is running, and try again. (${error.message})`);
      if (!task) return;
      ready = task.loaded;
      current = task.retry ?? current;
      delete task.retry;
      draw();
    },
  );
}

function welcome() {
  task = null;
  byId("videos").replaceChildren();
  byId("work").hidden = byId("who").hidden = true;
  byId("welcome").hidden = false;
  byId("name").select();
}

async function start(name) {
  labeller = name.trim();
  labeller = await call("labeller"); // as they spelled it before
  tasks = await call("tasks");
  given = [];
  sessionStorage.labeller = byId("labeller").textContent = labeller;
  sessionStorage.serversName = serversName;
  byId("welcome").hidden = true;
  byId("work").hidden = byId("who").hidden = false;
  await show(nextOpen(-1) ?? neighbour(-1, 1) ?? 0);
}

/** The next video that lacks an answer, going round to the first. */
function nextOpen(after) {
  return [...tasks.keys()].map((n) => (after + 1 + n) % tasks.length).find((number) => isOpen(tasks[number]));
}

function neighbour(from, step) {
  for (let number = from + step; number in tasks; number += step) if (!tasks[number].left_out) return number;
}

async function show(number, ask) {
  const shown = await call(`tasks/${tasks[number].key}`);
  [task, place, ready] = [Object.assign(shown, { loaded: false }), number, false];
  current = ask === "last" && tasks[number].done ? task.asks.length - 1 : Number.isInteger(ask) ? ask : Math.max(0, task.asks.findIndex((question) => !question.answer));
  byId("guide").textContent = GUIDES[task.videos.length - 1];
  byId("story").replaceChildren(...task.story.map((text) => h("li", {}, text)));
  loadVideos(shown, 1);
  draw();
}

function loadVideos(shown, tries) {
  const loads = [];
  const figures = shown.videos.map((src, side) => {
    const video = h("video", { src: `${src}?try=${tries}`, controls: true, muted: true, loop: true, autoplay: true, playsInline: true });
    loads.push(new Promise((onloadeddata, onerror) => Object.assign(video, { onloadeddata, onerror })));
    return h("figure", {}, video, shown.videos.length > 1 && h("figcaption", {}, "AB"[side]));
  });
  byId("videos").replaceChildren(...figures);
  Promise.all([...loads, pause(answeredAt + SETTLE_MS - performance.now())]).then(
    () => shown === task && draw((ready = task.loaded = true)),
    () => retry(shown, tries),
  );
}

/** A video did not load. Wait for the server, and try again unless the fault is the video's own. */
async function retry(shown, tries) {
  let fresh = null;
  while (shown === task && !fresh) {
    fresh = await call("tasks").catch(() => warn("The video did not load. Check that t2v-eval label is running; this page keeps trying."));
    if (!fresh?.[place].left_out) await pause(RETRY_MS);
  }
  if (shown !== task) return;
  warn("");
  if (fresh[place].left_out || tries === MOST_TRIES) enqueue(() => shown === task && leaveOut());
  else loadVideos(shown, tries + 1);
}

/** Pass over a video that cannot be played, or has changed. */
async function leaveOut() {
  await call(`unplayable/${tasks[place].key}`, { method: "POST" });
  tasks = await call("tasks");
  const next = nextOpen(place) ?? neighbour(place, -1) ?? neighbour(place, 1);
  if (next !== undefined) return show(next);
  ready = task.loaded = false;
  byId("videos").replaceChildren(h("p", {}, "None of these videos can be played in this browser."));
  draw();
}

function draw() {
  const kept = tasks.filter((listed) => !listed.left_out);
  const done = kept.filter((listed) => listed.done).length;
  const progress = done && done === kept.length ? `All ${done} labelled. You can close this page.` : `${done} of ${kept.length} labelled`;
  const leftOut = tasks.flatMap((listed, number) => (listed.left_out ? number + 1 : []));
  byId("place").textContent = `${task.videos.length > 1 ? "Pair" : "Video"} ${place + 1}`;
  byId("count").textContent = progress + (leftOut.length ? ` (${leftOut.length} left out as unplayable or changed: number ${leftOut.join(", ")}. The terminal names the files.)` : "");
  Object.assign(byId("progress"), { max: kept.length, value: done });
  byId("previous").disabled = neighbour(place, -1) === undefined;
  byId("next").disabled = neighbour(place, 1) === undefined;
  byId("undo").disabled = given.length === 0;
  const rows = task.asks.map((ask, number) => {
    const buttons = ask.keys.map(([key, answer]) => {
      const button = h("button", { onclick: () => give(number, answer), disabled: !ready }, h("kbd", {}, key), ` ${answer}`);
      button.setAttribute("aria-pressed", answer === ask.answer);
      return button;
    });
    return h(number === current ? "div.ask.current" : "div.ask", {}, h("p", {}, ask.text), h("div", {}, buttons));
  });
  const skipped = ready && current === null && !tasks[place].done;
  const hint = skipped && h("p.skipped", {}, "A question has no answer yet. Go up to it with ↑, or on with →.");
  byId("asks").replaceChildren(...rows, hint || "");
  (hint || rows[current])?.scrollIntoView({ block: "nearest" });
}

async function save(ask, answer) {
  await call("answers", { method: "POST", body: JSON.stringify({ labeller, task: tasks[place].key, ask, answer }) });
  task.asks[ask].answer = answer;
  tasks[place].done = task.asks.every((question) => question.answer);
}

/** The mark moves down at once, so that keys typed ahead land on the following questions and never beyond them. */
function give(ask, answer) {
  if (!ready) return;
  const shown = task;
  if (ask + 1 in task.asks) current = ask + 1;
  else current = tasks[place].done ? ask : null; // a finished video stays on screen, so a question stays marked
  answeredAt = performance.now();
  draw();
  enqueue(async () => {
    if (shown !== task) return;
    const [wasDone, before] = [tasks[place].done, task.asks[ask].answer];
    try {
      await save(ask, answer);
    } catch (error) {
      if (error.status === 409) return leaveOut();
      shown.retry = ask;
      throw error;
    }
    given.push({ place, ask, before });
    const next = tasks[place].done && !wasDone ? nextOpen(place) : undefined;
    ready &&= next === undefined;
    draw();
    if (next !== undefined) await show(next);
  });
}

async function undo() {
  const last = given.at(-1);
  if (!last) return;
  if (last.place !== place) await show(last.place, last.ask);
  await save(last.ask, last.before);
  given.pop();
  [current, ready] = [last.ask, task.loaded];
  draw();
}

/** No key answers anything from when another video is asked for until it is on screen. */
function leave(step) {
  ready = false;
  draw();
  enqueue(async () => {
    await step();
    draw((ready = task.loaded));
  });
}

function turn(step) {
  leave(() => {
    const number = neighbour(place, step);
    return number !== undefined && show(number, step < 0 && "last");
  });
}

function move(step) {
  const last = task.asks.length - 1;
  current = current === null ? last : Math.min(Math.max(current + step, 0), last);
  draw();
}

function stepVideos(seconds) {
  for (const video of players()) {
    video.pause();
    video.currentTime += seconds;
  }
}

const KEYS = {
  arrowup: () => move(-1),
  arrowdown: () => move(1),
  arrowleft: () => turn(-1),
  arrowright: () => turn(1),
  backspace: () => leave(undo),
  z: () => leave(undo),
  " ": () => players().forEach((video) => (video.paused ? play(video) : video.pause())),
  r: () => players().forEach((video) => play(Object.assign(video, { currentTime: 0 }))),
  ",": () => stepVideos(-STEP_SECONDS),
  ".": () => stepVideos(STEP_SECONDS),
};

function onKey(event) {
  const key = event.key.toLowerCase();
  if (!task || event.ctrlKey || event.metaKey || event.altKey) return;
  if (Object.hasOwn(KEYS, key)) {
    event.preventDefault();
    if (!(event.repeat && ["backspace", "z"].includes(key))) KEYS[key]();
  } else if (current !== null && !event.repeat) {
    const answer = new Map(task.asks[current].keys).get(key);
    if (answer) give(current, answer);
  }
}

document.addEventListener("keydown", onKey, { capture: true });
byId("previous").onclick = KEYS.arrowleft;
byId("next").onclick = KEYS.arrowright;
byId("undo").onclick = KEYS.backspace;
byId("switch").onclick = () => enqueue(welcome);
byId("welcome").onsubmit = (event) => {
  event.preventDefault();
  enqueue(() => start(byId("name").value));
};
// The name is kept for this tab alone, so that an address which is passed on does not carry it.
// A server that was started under another name may have another person before it.
const known = sessionStorage.serversName === serversName ? sessionStorage.labeller : serversName;
if (known) enqueue(() => start(known));
else welcome();
