// One video, with its events and the judge's votes.

const WAYS = { direct: "from the video", verbalized: "from its description", blind: "with no video" };
const MOST_READINGS = 12;
const SAMPLE_FRAMES = 3;

const spread = (items, most) => distinct(Array.from({ length: most }, (_, n) => items[Math.floor(((n + 0.5) * items.length) / most)]));

const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearScreen.unobserve(target);
      target.dispatchEvent(new Event("near"));
    }
  },
  { rootMargin: "600px" },
);

/** `take` is a video of the index together with its evidence. `told` is the prompt that stands above the card. */
function card(take, events, { told, belief, metric, seeds }) {
  const run = index.runs[take.run];
  const video = take.src && h("video", { controls: true, muted: true, playsInline: true, preload: "metadata" });
  const frames = distinct(take.votes.flatMap((vote) => vote.frames)).sort((a, b) => a - b);
  const load = async () => {
    const source = await seekableSource(take.src);
    if (!video.getAttribute("src")) video.src = source;
  };
  const seek = async (time) => {
    await load();
    video.currentTime = time + INSIDE_FRAME;
    video.scrollIntoView({ block: "nearest" });
  };
  const votes = take.votes.length > 0 && votesBlock(events, take, frames, seek);
  const stills = [];
  const overview = spread(frames, SAMPLE_FRAMES);
  const player = {
    plays: Boolean(video),
    show(time) {
      if (video && time !== null) return seek(time);
      if (!votes) return;
      votes.open = true;
      votes.scrollIntoView({ block: "nearest" });
    },
    still(time, box, text = seconds(time)) {
      const canvas = video && h("canvas", { width: 16, height: box ? 16 : 9, role: "img", ariaLabel: `The ${box ? "face" : "frame"} at ${seconds(time)}` });
      if (canvas) stills.push({ canvas, time, box });
      return h("span.still", {}, canvas, text);
    },
    nearestFrame: (time) => time === null ? null : frames.reduce((best, frame) => (Math.abs(frame - time) < Math.abs(best - time) ? frame : best), frames[0] ?? time),
    sampleFrames: spread(frames, SAMPLE_FRAMES),
    overview: () => overview.splice(0), // once a card, since it is the same for each event
  };
  const rows = take.events.map((result) =>
    eventRow(events[result.index], result, player, {
      hit: take.hits.includes(result.index),
      withheld: take.withheld.includes(result.index),
      decides: take.pair?.deciding.includes(result.index),
    }),
  );
  const element = h(
    "article.card",
    {},
    take.pair && pairVerdict(take.pair),
    h(
      "header",
      {},
      h("span.model", {}, h("i.dot", { style: `background:${run.colour}` }), run.name),
      belief && h("span.chip.twin", {}, `${belief} belief`),
      seeds && h("span.muted.seed", {}, `seed ${take.seed}`),
      take.status === "scored" && h(take.pair ? "span.muted" : "span", { title: "Completion" }, `${Math.round(100 * scoreOf(take, "completion").total)}% of events`),
      metric && metric !== "completion" && h("small", {}, metricText(take, metric)),
      run.board && h("small", {}, run.board),
    ),
    video,
    h(
      "div",
      {},
      take.note && h("p.absent", {}, take.note),
      take.prompt !== told && h("p.absent", {}, `Its prompt: ${take.prompt}`),
      take.status !== "scored" && h("p.absent", {}, h("b", {}, take.status.replace("_", " ")), take.why && `: ${take.why}`),
      rows,
      votes,
    ),
  );
  element.style.setProperty("--length", Math.max(0.1, ...take.events.map((event) => event.end ?? event.start), ...frames));
  if (video) {
    video.onloadedmetadata = () => element.style.setProperty("--length", video.duration);
    video.ontimeupdate = () => element.style.setProperty("--now", `${(100 * video.currentTime) / video.duration}%`);
    video.onerror = () => video.replaceWith(h("p.absent", {}, "The video did not load. Keep the report's folder beside it."));
    element.addEventListener("near", () => {
      load();
      paintStills(take.src, stills);
    });
    nearScreen.observe(element);
  }
  return element;
}

function pairVerdict({ passed, title, reason }) {
  const kind = passed === null ? "muted" : passed ? "passed" : "failed";
  return h(`p.pair.${kind}`, {}, h("b", {}, `${title}:`), ` ${reason}`);
}

function metricText(take, metric) {
  const [{ total, count }, { title, unit }] = [scoreOf(take, metric), METRICS.get(metric)];
  return `${title}: ${unit === "videos" ? `${Math.round(100 * total)}%` : `${Number(total.toFixed(2))} of ${counted(count, unit.slice(0, -1))}`}`;
}

/** Built when first opened. */
function votesBlock(events, take, times, seek) {
  const details = h("details.evidence", {}, h("summary", {}, take.src ? "Frames and votes" : "Votes"));
  const build = () => {
    const stills = take.src ? times.map((time) => ({ time, canvas: h("canvas", { width: 16, height: 9 }) })) : [];
    const frames = stills.map(({ time, canvas }) => h("button", { onclick: () => seek(time) }, canvas, seconds(time)));
    if (frames.length) details.append(h("h4", {}, "The frames that the judge saw"), h("div.frames", {}, frames));
    for (const { index: place, face } of take.src ? take.events : []) {
      const readings = spread(face?.timeline ?? [], MOST_READINGS).map(([time, shares]) => {
        stills.push({ time, canvas: h("canvas", { width: 16, height: 9 }) });
        return h("button", { onclick: () => seek(time) }, stills.at(-1).canvas, `${seconds(time)}: ${likeliest(shares)}`);
      });
      if (readings.length) details.append(h("h4", {}, `Readings of the face for: ${events[place].text}`), h("div.frames.readings", {}, readings));
    }
    const successful = take.votes.filter((vote) => vote.status === "scored");
    take.votes.forEach((vote, n) => {
      const ballots = take.events.map((event) => event.ballots[successful.indexOf(vote)]);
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
    h("li", {}, n in ballots && verdict(events[n], ballots[n]), ` ${wording(events[n], ballots[n] ?? p > 0.5)} `, probability(p), reason && h("small", {}, reason)),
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
    exchanges.length > 0 && h("details", { open: !vote.findings.some((finding) => finding.reason) && exchanges.length <= 2 }, h("summary", {}, "What was sent and received"), exchanges),
  );
}
