// A face's probabilities over time, as a small plot.

const EMOTION_COLOURS = {
  happy: "#009e73",
  sad: "#0b63a8",
  angry: "#d55e00",
  fear: "#b0569b",
  disgust: "#c99400",
  surprise: "#4aa8dd",
  neutral: "#9aa1ab",
};
const PLOT = { width: 160, height: 44, margin: 3 };
const LEAST_PLOTTED = 0.2;

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** A line for each emotion that ever comes near, and a dashed mark at the peak. */
function facePlot({ timeline, time: peak, observed }) {
  const [first, last] = [timeline[0][0], timeline.at(-1)[0]];
  if (first === last) return null;
  const x = (time) => PLOT.margin + ((PLOT.width - 2 * PLOT.margin) * (time - first)) / (last - first);
  const y = (share = 0) => PLOT.margin + (PLOT.height - 2 * PLOT.margin) * (1 - share);
  const plotted = Object.keys(EMOTION_COLOURS).filter(
    (emotion) => emotion === observed || timeline.some(([, shares]) => shares[emotion] >= LEAST_PLOTTED),
  );
  const lines = plotted.map((emotion) =>
    svg("polyline", {
      points: timeline.map(([time, shares]) => `${x(time)},${y(shares[emotion])}`).join(" "),
      stroke: EMOTION_COLOURS[emotion],
      "stroke-width": emotion === observed ? 2.5 : 1.25,
    }),
  );
  const label = `Each emotion's probability, from ${seconds(first)} to ${seconds(last)}`;
  const marker = svg("line", { x1: x(peak), x2: x(peak), y1: 0, y2: PLOT.height });
  const legend = plotted.map((emotion) => h("span", { style: `color:${EMOTION_COLOURS[emotion]}` }, `${emotion} `));
  const box = { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": label };
  return h("span.curves", { title: label }, svg("svg", box, marker, ...lines), h("small", {}, legend));
}

function faceRemarks({ onset, time, strength, held, unsure }, reason) {
  const change = onset !== null && `Onset ${seconds(onset)}, peak ${seconds(time)}, strength ${strength.toFixed(2)}`;
  const flags = reason ? [] : [held && "There from the start, so no reaction", unsure && "The reader is unsure"];
  return [change, ...flags].filter(Boolean).join(". ");
}
