// One model's video of one story, with its events on a timeline and the judge's evidence.

const WAYS = { direct: "from the video", verbalized: "from its description", blind: "with no video" };
const seconds = (time) => `${time.toFixed(1)} s`;
const mark = (yes) => h(yes ? "span.yes" : "span.no", { title: yes ? "Yes" : "No" }, yes ? "✓" : "✗");
/** A tick where the video is as the story has it, which for an event that must not happen is "not seen". */
const verdict = (event, seen) => mark(seen !== Boolean(event.absent));
const wording = (event, seen) => (event.absent ? `Must not happen, and ${seen ? "is seen" : "is not seen"}: ${event.text}` : event.text);

const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearScreen.unobserve(target);
      target.dispatchEvent(new Event("near"));
    }
  },
  { rootMargin: "600px" },
);

/** `takes` are the model's videos of the story, one for each seed. */
function card(run, events, takes, take = takes[0]) {
  const player = take.src && h("video", { controls: true, muted: true, playsInline: true, preload: "metadata" });
  const load = () => player.getAttribute("src") || (player.src = take.src);
  const seek = (time) => {
    load();
    player.currentTime = time + INSIDE_FRAME;
  };
  const crops = [];
  const rows = take.events.map((result) => eventRow(events[result.index], result, player && seek, crops));
  const seeds = takes.map((one) => new Option(`seed ${one.seed}`, "", false, one === take));
  const reseed = ({ target }) => element.replaceWith(card(run, events, takes, takes[target.selectedIndex]));
  const element = h(
    "article.card",
    {},
    h(
      "header",
      {},
      h("span.model", {}, h("i.dot", { style: `background:${run.colour}` }), run.name),
      takes.length > 1 && h("select", { ariaLabel: "Seed", onchange: reseed }, seeds),
      take.score !== null && h("span", { title: "Completion" }, `${Math.round(100 * take.score)}%`),
      run.board && h("small", {}, run.board),
    ),
    player,
    h(
      "div",
      {},
      take.prompt && h("p.absent", {}, `Its prompt: ${take.prompt}`),
      take.status !== "scored" && h("p.absent", {}, h("b", {}, take.status.replace("_", " ")), take.reason && `: ${take.reason}`),
      rows,
      take.votes.length > 0 && evidence(events, take, seek),
    ),
  );
  const lastTime = Math.max(0.1, ...take.events.map((one) => one.end ?? one.start), ...take.votes.flatMap((v) => v.frames));
  element.style.setProperty("--length", lastTime);
  if (player) {
    player.onloadedmetadata = () => element.style.setProperty("--length", player.duration);
    player.ontimeupdate = () => element.style.setProperty("--now", `${(100 * player.currentTime) / player.duration}%`);
    player.onerror = () => player.replaceWith(h("p.absent", {}, "The video did not load. Keep the report's folder beside it."));
    element.addEventListener("near", () => {
      load();
      paintStills(take.src, crops);
    });
    nearScreen.observe(element);
  }
  return element;
}

function eventRow(event, result, seek, crops) {
  const { done, start, end, face, ballots } = result;
  const moment = start ?? face?.time ?? null;
  const along = (time) => `calc(100% * ${time} / var(--length))`;
  const place = `left:min(${along(start)}, 100% - 5px);width:${along((end ?? start) - start)};max-width:calc(100% - ${along(start)})`;
  const remarks = [event.withheld && "not told to the model", event.derived && "derived"].filter(Boolean);
  const seekable = seek && moment !== null;
  return h(
    seekable ? "button.event" : "div.event",
    seekable ? { onclick: () => seek(moment), title: `Go to ${seconds(moment)}` } : {},
    verdict(event, done),
    h("span", {}, wording(event, done), remarks.length > 0 && h("em", {}, ` (${remarks.join(", ")})`)),
    h("span.p", {}, ballots.length > 1 ? `${ballots.filter(Boolean).length} of ${ballots.length} votes` : `p ${result.p.toFixed(2)}`),
    start !== null && h("span.track", {}, h(done && !event.absent ? "i.yes" : "i.no", { style: place })),
    face && faceRow(event, face, seek && crops),
    result.change && h("span.change", {}, result.change.map((one) => changeFrame(one, seek && crops))),
  );
}

/** The frame before or after an action, with what the judge saw in it. */
function changeFrame({ time, seen }, crops) {
  const canvas = crops && h("canvas", { width: 16, height: 9, role: "img", ariaLabel: `The frame at ${seconds(time)}` });
  if (canvas) crops.push({ canvas, time });
  return h("span", {}, canvas, `${seconds(time)}: ${seen}`);
}

function faceRow(event, face, crops) {
  const pictures = [faceCrop(face.baseline, "The face before", crops), faceCrop(face, "The face that was read", crops)];
  const saw = face.observed ? ["Saw ", h("b", {}, face.observed)] : h("b", {}, "No face visible");
  const acceptable = [event.emotion, ...(event.also ?? [])];
  const wanted = !event.absent && !acceptable.includes(face.observed) && `; wanted ${acceptable.join(" or ")}`;
  const words = h("span", {}, saw, wanted, face.person === false && "; seen on someone else", h("small", {}, faceRemarks(face)));
  return h("span.face", {}, pictures, face.timeline.length > 1 && facePlot(face), words);
}

function faceCrop(reading, label, crops) {
  const canvas = crops && reading?.box && h("canvas", { role: "img", ariaLabel: label, title: label });
  if (canvas) crops.push({ canvas, time: reading.time ?? 0, box: reading.box });
  return canvas;
}

/** Built when first opened. */
function evidence(events, take, seek) {
  const details = h("details.evidence", {}, h("summary", {}, take.src ? "Frames and votes" : "Votes"));
  const build = () => {
    const times = [...new Set(take.votes.flatMap((vote) => vote.frames))].sort((a, b) => a - b);
    const stills = take.src ? times.map((time) => ({ time, canvas: h("canvas", { width: 16, height: 9 }) })) : [];
    const frames = stills.map(({ time, canvas }) => h("button", { onclick: () => seek(time) }, canvas, seconds(time)));
    if (frames.length) details.append(h("h4", {}, "The frames that the judge saw"), h("div.frames", {}, frames));
    const counted = take.votes.filter((vote) => vote.status === "scored");
    take.votes.forEach((vote, n) => {
      const ballots = take.events.map((event) => event.ballots[counted.indexOf(vote)]);
      details.append(voteBlock(events, vote, n, ballots));
    });
    details.append(h("p.muted", {}, take.file));
    paintStills(take.src, stills);
  };
  details.addEventListener("toggle", build, { once: true });
  return details;
}

function voteBlock(events, vote, number, ballots) {
  const findings = vote.findings.map(({ p, reason }, n) =>
    h("li", {}, n in ballots && verdict(events[n], ballots[n]), ` ${wording(events[n], ballots[n] ?? p > 0.5)} `, h("span.p", {}, `p ${p.toFixed(2)}`), reason && h("small", {}, reason)),
  );
  const answers = vote.answers.map(({ question, way, chosen, wanted }) =>
    h("li", {}, mark(chosen === wanted), ` ${question} `, h("b", {}, chosen), h("span.muted", {}, ` (${WAYS[way]}; the answer is ${wanted})`)),
  );
  const exchanges = vote.exchanges.map(([sent, received]) => ["Sent", h("pre", {}, sent), "Received", h("pre", {}, received)]);
  return h(
    "div.vote",
    {},
    h("h4", {}, `Vote ${number + 1}`, vote.status !== "scored" && `: ${vote.status.replace("_", " ")}`),
    vote.reason,
    findings.length > 0 && h("ol", {}, findings),
    answers.length > 0 && h("ul", {}, answers),
    Object.entries(vote.scores).map(([title, score]) => h("p", {}, `${title} ${score.toFixed(2)}`)),
    exchanges.length > 0 && h("details", {}, h("summary", {}, "What was sent and received"), exchanges),
  );
}
