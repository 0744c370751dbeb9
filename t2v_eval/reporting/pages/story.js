// A story above its videos. Twins stand side by side, with a row for each model and seed.

const MOST_MARKED_WORDS = 1500;

/** The text, with the words marked that are not in its longest common subsequence with the other. */
function markedAgainst(text, other) {
  const [ownWords, otherWords] = [text, other].map((prompt) => prompt.match(/\s*\S+\s*/g) ?? []);
  if (Math.max(ownWords.length, otherWords.length) > MOST_MARKED_WORDS) return text;
  const [a, b] = [ownWords, otherWords].map((words) => words.map((word) => word.toLowerCase().replace(/[\p{P}\s]/gu, "")));
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const parts = [];
  for (let i = 0, j = 0; i < a.length; ) {
    if (a[i] === b[j]) {
      parts.push(ownWords[i++]);
      j++;
    } else if (j < b.length && common[i][j + 1] > common[i + 1][j]) j++;
    else if (parts.at(-1) instanceof Element) parts.at(-1).append(ownWords[i++]);
    else parts.push(h("mark", {}, ownWords[i++]));
  }
  return parts;
}

function storyHead(story, text, twinText, twinIsShown) {
  const chips = [story.source, ...story.tags].filter(Boolean).map((name) => h("span.chip", {}, name));
  const href = addressOf({ story: story.id });
  return h(
    "div.story",
    {},
    h(
      "div.chips",
      {},
      story.belief && h("span.chip.twin", {}, `Twin: ${story.belief} belief`),
      h("b", {}, h("a", { href, title: "This story alone, with all its videos" }, story.id)),
      chips,
      twinText && !twinIsShown && h("a", { href }, "Beside its twin"),
    ),
    h("p", {}, twinText ? markedAgainst(text, twinText) : text),
  );
}

/** `evidence` has an item for each of the group's stories, unless the report's folder is gone. */
function groupBlock({ stories: told, sides }, evidence, options) {
  const shown = sides.flatMap((side, n) => (side.length ? n : []));
  const promptOf = (n, video) => evidence?.[n].videos[video?.place]?.prompt ?? told[n].text;
  const texts = told.map((story, n) => {
    const { run } = sides[shown[0]][0].video; // told and implied prompts differ, so both twins are taken from one run
    return promptOf(n, story.videos.find((video) => video.run === run) ?? sides[n][0]?.video);
  });
  const heads = shown.map((n) => storyHead(told[n], texts[n], texts[1 - n], shown.length > 1));
  if (!evidence) return h("div.group", {}, heads, h("div.absent", {}, "The evidence is in the report's folder. Keep it beside this page."));
  const cardOf = (n, { video, hits }) => {
    const take = { ...video, ...evidence[n].videos[video.place], hits, prompt: promptOf(n, video) };
    return card(take, evidence[n].events, { ...options, told: texts[n], belief: shown.length > 1 && told[n].belief });
  };
  const inOrder = (matches) => matches.toSorted((a, b) => a.video.seed - b.video.seed || a.video.run - b.video.run);
  if (shown.length === 1) return h("div.group", {}, heads, h("div.cards", {}, inOrder(sides[shown[0]]).map((match) => cardOf(shown[0], match))));
  const rowOf = ({ video }) => `${video.seed} ${video.run}`;
  const cards = distinct(inOrder(sides.flat()).map(rowOf)).map((row) =>
    sides.map((side, n) => {
      const match = side.find((candidate) => rowOf(candidate) === row);
      return match ? cardOf(n, match) : h("div.blank");
    }),
  );
  return h("div.group.twins", {}, heads, cards);
}
