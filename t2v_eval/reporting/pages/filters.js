// The view as it stands in the address and in the controls. The address is the only state.

const GALLERY = "#gallery";
const MOST_REASONS = 40;
const filters = byId("filters");

const currentView = () => Object.fromEntries(new URLSearchParams(location.hash.startsWith(`${GALLERY}?`) ? location.hash.slice(GALLERY.length + 1) : ""));

function addressOf(view) {
  const query = String(new URLSearchParams(Object.entries(view).filter(([, value]) => value)));
  return query ? `${GALLERY}?${query}` : GALLERY;
}

const distinct = (values) => [...new Set(values)].filter((value) => value !== null && value !== undefined);
const plain = (values) => values.map((value) => [String(value), String(value).replace("_", " ")]);

/** Each control's label, its options as [value, text], and how many it needs to be of use. */
function controls() {
  const events = stories.flatMap((story) => story.events);
  const occurring = videos.reduce((bits, video) => video.outcomes.reduce((all, eventBits) => all | eventBits, bits), 0);
  const wanted = new Set(events.map((event) => event.emotion));
  const unscored = videos.filter((video) => video.status !== "scored");
  const reasons = new Map();
  for (const { reason } of unscored) reasons.set(reason || NO_REASON, (reasons.get(reason || NO_REASON) ?? 0) + 1);
  const commonest = [...reasons].sort((a, b) => b[1] - a[1]).slice(0, MOST_REASONS);
  const kinds = { action: "Action", expression: "Expression", absent: "Must not happen" };
  const seen = videos.some((video) => video.seen.some(Boolean)) ? [...plain(index.emotions), ["none", "no face"]] : [];
  const outcomes = index.outcomes.filter(([name]) => name === "missed" || occurring & BITS.get(name));
  const ofPairs = METRICS.has("twin_pairs") ? [["pair-passed", "Pair passed"], ["pair-failed", "Pair failed"]] : [];
  return {
    run: ["Model", index.runs.map((run) => [run.key, run.board ? `${run.name}: ${run.board}` : run.name]), 2],
    outcome: ["Outcome", [...ofPairs, ["every", "Every event shown"], ["nothing", "Nothing shown"], ...outcomes, ["unscored", "Not scored"]], 1],
    kind: ["Event", distinct(events.map((event) => event.kind)).map((kind) => [kind, kinds[kind]]), 2],
    emotion: ["Emotion wanted", plain(index.emotions.filter((emotion) => wanted.has(emotion))), 1],
    seen: ["Emotion seen", seen, 1],
    source: ["Source", plain(distinct(stories.map((story) => story.source)).sort()), 2],
    tag: ["Tag", distinct(stories.flatMap((story) => story.tags)).sort().map((tag) => [tag, tag]), 1],
    belief: ["Twins", stories.some((story) => story.belief) ? [["any", "Only twins"], ["true", "True belief"], ["false", "False belief"]] : [], 1],
    seed: ["Seed", plain(distinct(videos.map((video) => video.seed)).sort((a, b) => a - b)), 2],
    status: ["Status", plain(distinct(videos.map((video) => video.status))), 2],
    reason: ["Why not scored", commonest.map(([reason]) => [reason, reason === NO_REASON ? "No reason given" : reason]), 1],
    order: ["Sort by", [["lowest", "Lowest"], ["highest", "Highest"], ["gap", "Widest gap"]], 1],
  };
}

function buildControls() {
  for (const [name, [label, options, fewest]] of Object.entries(controls())) {
    const menu = h("select", { name }, new Option(name === "order" ? "Suite" : "All", ""), options.map(([value, text]) => new Option(text, value)));
    menu.ariaLabel = label;
    filters.append(h("label", { needed: options.length >= fewest }, label, menu));
  }
}

/** Filters that only links set, since a menu for each would crowd the page. */
const LINK_FILTERS = {
  metric: (name) => `Counted in: ${METRICS.get(name)?.title ?? name}`,
  story: (id) => `Story ${id}`,
  versus: (key) => `Against ${key}`,
  position: (place) => `Event number ${place}`,
  skin: (value) => `Skin: ${value}`,
  age: (value) => `Age: ${value}`,
  gender: (value) => `Gender: ${value}`,
};

function showControls(view) {
  for (const control of filters.elements) {
    const value = view[control.name] ?? "";
    if (control.options && ![...control.options].some((option) => option.value === value)) control.add(new Option(value, value));
    if (control.value !== value) control.value = value;
    control.classList.toggle("set", value !== "");
    if (control.options) control.parentElement.hidden = !(value || control.parentElement.needed);
  }
  const chips = Object.entries(LINK_FILTERS)
    .filter(([name]) => view[name])
    .map(([name, text]) => h("a.chip.twin", { href: addressOf({ ...view, [name]: "", page: "" }), title: "Remove this filter" }, `${text(view[name])} ×`));
  byId("narrowed").replaceChildren(...chips, Object.keys(view).some((name) => name !== "page") ? h("a", { href: GALLERY }, "Show all") : "");
}
