// The index of stories and videos, and which of them a view asks for. A view is the filters, by name, as text.

const index = JSON.parse(byId("index").textContent);
const BITS = new Map(index.outcomes.map(([name], place) => [name, 1 << place]));
const METRICS = new Map(index.metrics.map(([name, title, unit], place) => [name, { place, title, unit }]));
const RUNS = new Map(index.runs.map((run, number) => [run.key, number]));
const EVENT_FILTERS = ["kind", "emotion", "seen", "position", "skin", "age", "gender"];
const OF_ABSENT_EVENTS = ["forbidden", "split", "labelled", "false-yes", "false-no"];
const PAIR_OUTCOMES = { "pair-passed": (score) => score === 1, "pair-failed": (score) => score < 1 };
const NO_REASON = "-";

/** `outcomes` and `seen` have an item for each event, and `scores` one for each metric. */
const videoOf = ([run, seed, status, reason, outcomes, seen, scores], place) => ({
  run, seed, status, reason: index.reasons[reason], outcomes, seen, scores, place,
});
const groups = index.groups.map((stories, number) => ({ stories, number }));
const stories = index.groups.flat();
for (const story of stories) story.videos = story.videos.map(videoOf);
const videos = stories.flatMap((story) => story.videos);

const sum = (values) => values.reduce((total, value) => total + value, 0);
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** A video's part in a metric, as the sum and the count of its single scores. Null if it has none. */
function scoreOf(video, metric) {
  const stored = video.scores[METRICS.get(metric)?.place] ?? null;
  return stored === null ? null : { total: stored[0] ?? stored, count: stored[1] ?? 1 };
}

const isAboutEvents = (view) => BITS.has(view.outcome) || EVENT_FILTERS.some((name) => view[name]);

function storyTest(view) {
  const terms = folded(view.search ?? "").split(/\s+/).filter(Boolean);
  const words = (story) => (story.words ??= folded([story.id, story.text, story.source, ...story.tags].join(" ")));
  const isCounted = (story, key) => story.videos.some((video) => video.run === RUNS.get(key) && scoreOf(video, "completion"));
  return (story, group) =>
    (!view.story || group.stories.some((story) => story.id === view.story)) &&
    (!view.source || story.source === view.source) &&
    (!view.tag || story.tags.includes(view.tag)) &&
    (!view.belief || (view.belief === "any" ? story.belief : story.belief === view.belief)) &&
    (!view.versus || (isCounted(story, view.run) && isCounted(story, view.versus))) &&
    terms.every((term) => words(story).includes(term));
}

function videoTest(view) {
  const runs = [view.run, view.versus].filter(Boolean).map((key) => RUNS.get(key));
  return (video) =>
    (!runs.length || runs.includes(video.run)) &&
    (!view.seed || String(video.seed) === view.seed) &&
    (!view.status || video.status === view.status) &&
    (!view.reason || (video.reason || NO_REASON) === view.reason) &&
    (!view.metric || scoreOf(video, view.metric)) &&
    (!Object.hasOwn(PAIR_OUTCOMES, view.outcome) || PAIR_OUTCOMES[view.outcome](scoreOf(video, "twin_pairs")?.total)) &&
    (view.outcome !== "unscored" || video.status !== "scored");
}

/** The places of the video's events that meet every filter at once. */
function eventsAsked(view, story, video) {
  const needsVerdict = !(view.status || view.reason || view.outcome === "unscored" || index.runs[video.run].zero);
  const places = [];
  story.events.forEach((event, place) => {
    const fits =
      (view.kind ? event.kind === view.kind : event.kind !== "absent" || OF_ABSENT_EVENTS.includes(view.outcome)) &&
      (!view.emotion || event.emotion === view.emotion) &&
      (!view.seen || video.seen[place] === view.seen) &&
      (!view.position || String(place + 1) === view.position) &&
      (!view.skin || event.skin === view.skin) &&
      (!view.age || event.age === view.age) &&
      (!view.gender || event.gender === view.gender) &&
      (!needsVerdict || video.outcomes[place] !== null) &&
      (!BITS.has(view.outcome) || video.outcomes[place] & BITS.get(view.outcome));
    if (fits) places.push(place);
  });
  return places;
}

/** The places of the video's events that a score over single events is about. */
function eventsOfMetric(metric, story, video) {
  if (METRICS.get(metric)?.unit !== "events") return [];
  const kind = { action: "action", avoided: "absent" }[metric] ?? "expression";
  return [...story.events.keys()].filter((place) => story.events[place].kind === kind && video.outcomes[place] !== null);
}

/** The groups that the view shows. Each has a list of matching videos for each of its stories. */
function select(view) {
  const [fitsStory, fitsVideo, byEvent] = [storyTest(view), videoTest(view), isAboutEvents(view)];
  const ofEvery = BITS.get({ every: "shown", nothing: "missed" }[view.outcome]);
  const match = (story, video) => {
    if (!fitsVideo(video)) return [];
    if (!byEvent && !ofEvery) return { video, hits: eventsOfMetric(view.metric, story, video) };
    if (view.outcome === "every" && !byEvent && video.outcomes.some((bits) => bits & BITS.get("forbidden"))) return [];
    const places = eventsAsked(view, story, video);
    const whole = !ofEvery || ((byEvent || video.status === "scored") && places.every((place) => video.outcomes[place] & ofEvery));
    return places.length && whole ? { video, hits: byEvent ? places : [] } : [];
  };
  return groups.flatMap((group) => {
    const sides = group.stories.map((story) => (fitsStory(story, group) ? story.videos.flatMap((video) => match(story, video)) : []));
    const matches = sides.flat();
    return matches.length ? { ...group, sides, matches } : [];
  });
}

const mean = (values) => sum(values) / values.length;

function meanScore(matches, metric) {
  const scores = matches.map(({ video }) => scoreOf(video, metric)).filter(Boolean);
  return mean(scores.map(({ total, count }) => total / count)); // NaN if there are none
}

/** Between the best and the worst model on one story, each over its seeds. */
function gap(matches, metric) {
  const byModel = index.runs.map((_, run) => meanScore(matches.filter(({ video }) => video.run === run), metric));
  const scores = byModel.filter((score) => !Number.isNaN(score));
  return scores.length ? Math.max(...scores) - Math.min(...scores) : 0;
}

const ORDERS = new Map([
  ["lowest", (group, metric) => meanScore(group.matches, metric)],
  ["highest", (group, metric) => -meanScore(group.matches, metric)],
  ["gap", (group, metric) => -Math.max(...group.sides.map((side) => gap(side, metric)))],
]);

function sorted(matchingGroups, view) {
  const order = ORDERS.get(view.order);
  if (!order) return matchingGroups;
  for (const group of matchingGroups) {
    const place = order(group, view.metric || "completion");
    group.place = Number.isNaN(place) ? 2 : place; // unscored ones come last
  }
  return matchingGroups.sort((a, b) => a.place - b.place);
}

const counted = (count, noun, nouns = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : nouns}`;

/** What a view holds, beginning with the count that the number which leads to it stands for. */
function summary(matchingGroups, view) {
  const matches = matchingGroups.flatMap((group) => group.matches);
  const shown = sum(matchingGroups.map((group) => group.sides.filter((side) => side.length).length));
  const rest = `${counted(matches.length, "video")}, ${shown.toLocaleString("en")} of ${counted(stories.length, "story", "stories")}`;
  if (isAboutEvents(view)) return `${counted(sum(matches.map(({ hits }) => hits.length)), "event")} in ${rest}`;
  const unit = METRICS.get(view.metric)?.unit ?? "videos";
  if (unit === "videos") return rest;
  const count = sum(matches.map(({ video }) => scoreOf(video, view.metric).count));
  return `${counted(unit === "pairs" ? Math.ceil(count / 2) : count, unit.slice(0, -1))} in ${rest}`;
}
