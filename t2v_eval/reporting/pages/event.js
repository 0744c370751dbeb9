// One event's verdict, with the pictures and words that decided it.

const LEAST_NAMED = 0.1;
const seconds = (time) => `${time.toFixed(1)} s`;
const mark = (yes) => h(yes ? "span.yes" : "span.no", { title: yes ? "Yes" : "No" }, yes ? "✓" : "✗");
/** A tick where the video is as the story has it, which for an event that must not happen is "not seen". */
const verdict = (event, seen) => mark(seen !== Boolean(event.absent));
const wording = (event, seen) => (event.absent ? `Must not happen, and ${seen ? "is seen" : "is not seen"}: ${event.text}` : event.text);
const probability = (p) => h("span.p", { title: "The judge's probability that the event is shown" }, `p ${p.toFixed(2)}`);

/** `player` gives stills and goes to a moment; with no moment, it opens what the judge was shown and said. */
function eventRow(event, result, player, { hit, withheld, decides }) {
  const { done, start, end, face, ballots, change, reason, label } = result;
  const moment = start ?? face?.time ?? change?.[0].time ?? null;
  const along = (time) => `calc(100% * ${time} / var(--length))`;
  const place = `left:min(${along(start)}, 100% - 5px);width:${along((end ?? start) - start)};max-width:calc(100% - ${along(start)})`;
  const remarks = [withheld && "not told to the model", event.derived && "derived"].filter(Boolean);
  const title = moment !== null && player.plays ? `Go to ${seconds(moment)}` : "Show what the judge saw and said";
  return h(
    hit ? "button.event.hit" : "button.event",
    { onclick: () => player.show(moment), title },
    verdict(event, done),
    h("span", {}, decides && h("span.chip.twin.decides", {}, "decides the pair"), wording(event, done), remarks.length > 0 && h("em", {}, ` (${remarks.join(", ")})`)),
    ballots.length > 1 ? h("span.p", {}, `Seen by ${ballots.filter(Boolean).length} of ${ballots.length} votes`) : probability(result.p),
    start !== null && h("span.track", {}, h(done && !event.absent ? "i.yes" : "i.no", { style: place })),
    face ? faceRow(event, face, reason, player) : actionFrames(result, player),
    reason && h("small", {}, h("q", {}, reason)),
    label !== null && h("small", {}, `Labelled as ${label ? "seen" : "not seen"}`, label !== done && h("b.no", {}, ", so the judge is wrong")),
  );
}

/** The frames before and after, with what the judge saw in them, or else those at which it placed the event, or some of all. */
function actionFrames({ change, start, end }, player) {
  if (!change && start === null) return player.plays && h("span.change", {}, player.overview().map((time) => player.still(time)));
  const placed = player.plays ? distinct([start, end].map(player.nearestFrame)) : [];
  const stills = change?.map(({ time, seen }) => player.still(time, null, `${seconds(time)}: ${seen}`)) ?? placed.map((time) => player.still(time));
  return stills.length > 0 && h("span.change", {}, stills);
}

function likeliest(probabilities) {
  const named = Object.entries(probabilities).filter(([, share]) => share >= LEAST_NAMED);
  return named.sort((a, b) => b[1] - a[1]).map(([emotion, share]) => `${emotion} ${share.toFixed(2)}`).join(", ");
}

function faceRow(event, face, reason, player) {
  const acceptable = [event.emotion, ...(event.also ?? [])];
  const wanted = !event.absent && !acceptable.includes(face.observed) && `; wanted ${acceptable.join(" or ")}`;
  const elsewhere = face.person === false;
  const saw = face.observed ? ["Saw ", h("b", {}, face.observed)] : h("b", {}, elsewhere ? "This person's face was not found" : "No face visible");
  const words = [
    h("small", {}, likeliest(face.probabilities)),
    face.baseline && h("small", {}, `Before: ${likeliest(face.baseline.probabilities)}`),
    h("small", {}, faceRemarks(face, reason)),
  ];
  return h(
    "span.face",
    {},
    player.plays && facePictures(face, player),
    face.timeline.length > 1 && facePlot(face),
    h("span.words", {}, saw, wanted, elsewhere && ". Another face shows it", words),
  );
}

/** The face before and at its peak: cropped, or in the whole frame if that was read. With none, frames of the clip. */
function facePictures(face, player) {
  if (face.time === null) return player.sampleFrames.map((time) => player.still(time));
  const first = face.timeline[0]?.[0];
  const before = face.baseline ?? (first < face.time && !face.box && { time: first });
  return [before && player.still(before.time, before.box, `before, ${seconds(before.time)}`), player.still(face.time, face.box, `read, ${seconds(face.time)}`)];
}
