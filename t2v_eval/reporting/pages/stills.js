// Frames and face crops are cut from the video in the browser, so that a large report needs no decoding to build.

const INSIDE_FRAME = 0.002; // a seek to a frame's exact start can land on the frame before
const PICTURE_WAIT_MS = 200;
const STILL_WIDTH = 240;
let stillsQueue = Promise.resolve();

const sources = new Map();

/** A browser can seek in a served video only if the server takes ranges. Otherwise the whole file is fetched first. */
function seekableSource(src) {
  if (!location.protocol.startsWith("http") || src.startsWith("data:")) return src;
  if (!sources.has(src)) {
    const wholeFile = async (response) => (response.status === 200 ? URL.createObjectURL(await response.blob()) : src);
    sources.set(src, fetch(src, { headers: { Range: "bytes=0-0" } }).then(wholeFile).catch(() => src));
  }
  return sources.get(src);
}

function releaseSources() {
  for (const source of sources.values()) source.then(URL.revokeObjectURL);
  sources.clear();
}

function whenReady(video, name) {
  return new Promise((resolve, reject) => {
    video.addEventListener(name, resolve, { once: true });
    video.onerror = reject;
    setTimeout(reject, 20000);
  });
}

/** On a busy machine "seeked" can come before the new picture. A seek within one frame may bring none. */
async function seek(video, time) {
  const picture = new Promise((resolve) => video.requestVideoFrameCallback?.(resolve) ?? resolve());
  video.currentTime = time;
  await whenReady(video, "seeked");
  await Promise.race([picture, new Promise((resolve) => setTimeout(resolve, PICTURE_WAIT_MS))]);
}

function paint(video, canvas, box) {
  const [left, top, right, bottom] = box ?? [0, 0, 1, 1];
  const width = (right - left) * video.videoWidth;
  const height = (bottom - top) * video.videoHeight;
  canvas.width = STILL_WIDTH;
  canvas.height = Math.max(1, Math.round((STILL_WIDTH * height) / width));
  const from = [left * video.videoWidth, top * video.videoHeight, width, height];
  canvas.getContext("2d").drawImage(video, ...from, 0, 0, canvas.width, canvas.height);
  canvas.classList.add("painted");
}

/** Paints each {canvas, time, box} from the video at `src`, one video at a time. */
function paintStills(src, stills) {
  stillsQueue = stillsQueue.then(async () => {
    if (!stills.some((still) => still.canvas.isConnected)) return;
    const video = h("video", { muted: true, preload: "auto", src: await seekableSource(src) });
    try {
      await whenReady(video, "loadeddata");
      for (const { canvas, time, box } of stills) {
        await seek(video, time + INSIDE_FRAME);
        paint(video, canvas, box);
      }
    } catch {
      for (const { canvas } of stills) canvas.hidden = !canvas.classList.contains("painted");
    } finally {
      release(video);
    }
  });
}

function release(video) {
  video.onerror = null;
  video.removeAttribute("src");
  video.load();
}
