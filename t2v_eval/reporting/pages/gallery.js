// Shows the view that the address names. Only one page of it is built, whatever the size of the report.

const PAGE = { groups: 8, videos: 32 };
const chunks = new Map();
const hasSeeds = videos.some((video) => video.seed !== videos[0].seed);
let shownAddress = null;

/** A script element, unlike fetch, can read a neighbouring file when the page is opened from disk. */
function loadChunk(number) {
  const inline = byId(`evidence-${number}`);
  if (inline) return JSON.parse(inline.textContent);
  return new Promise((resolve) => {
    const done = ({ target }) => resolve(target.evidence);
    document.head.append(h("script", { src: index.addresses[number], onload: done, onerror: done }));
  });
}

async function evidenceFor(group) {
  const number = Math.floor(group.number / index.perChunk);
  if (!chunks.has(number)) chunks.set(number, loadChunk(number));
  return (await chunks.get(number))?.[group.number % index.perChunk];
}

function inPages(matchingGroups) {
  const pages = [[]];
  let videosOnPage = 0;
  for (const group of matchingGroups) {
    videosOnPage += group.matches.length;
    if (pages.at(-1).length === PAGE.groups || (videosOnPage > PAGE.videos && pages.at(-1).length)) {
      pages.push([]);
      videosOnPage = group.matches.length;
    }
    pages.at(-1).push(group);
  }
  return pages;
}

async function showView() {
  const view = currentView();
  const address = addressOf(view);
  showControls(view);
  if (address === shownAddress) return;
  shownAddress = address;
  const matchingGroups = sorted(select(view), view);
  const pages = inPages(matchingGroups);
  const page = Math.min(Math.max(parseInt(view.page) || 1, 1), pages.length);
  const evidence = await Promise.all(pages[page - 1].map(evidenceFor));
  if (address !== shownAddress) return;
  nearScreen.disconnect();
  byId("stories").querySelectorAll("video").forEach(release);
  releaseSources();
  const options = { metric: view.metric, seeds: hasSeeds };
  byId("stories").replaceChildren(...pages[page - 1].map((group, n) => groupBlock(group, evidence[n], options)));
  byId("found").textContent = summary(matchingGroups, view);
  byId("pager").hidden = pages.length < 2;
  byId("position").textContent = `Page ${page} of ${pages.length}`;
  for (const [name, to] of [["previous", page - 1], ["next", page + 1]]) {
    byId(name).disabled = to < 1 || to > pages.length;
    byId(name).onclick = () => (location.hash = addressOf({ ...view, page: to > 1 && to }));
  }
}

/** Where the filters do not stay at the top, as on a phone, they would fill the screen above the videos. */
async function followAddress() {
  await showView();
  if (!location.hash.startsWith(`${GALLERY}?`)) return;
  byId(getComputedStyle(filters).position === "sticky" ? "gallery" : "summary").scrollIntoView();
}

/** Each choice is a step that Back undoes, but the letters of one search are one step. */
function changeView({ target }) {
  const view = currentView();
  const step = target.name === "search" && view.search ? "replaceState" : "pushState";
  history[step](null, "", addressOf({ ...view, [target.name]: target.value, page: "", ...(target.name === "run" && { versus: "" }) }));
  showView();
  if (byId("found").getBoundingClientRect().top < filters.getBoundingClientRect().bottom - 1) byId("gallery").scrollIntoView();
}

buildControls();
filters.oninput = changeView;
filters.onsubmit = (event) => event.preventDefault();
addEventListener("hashchange", followAddress);
addEventListener("pageshow", showView);
// A link to the view that is already in the address changes nothing, and must still lead to it.
addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && followAddress());
followAddress();
