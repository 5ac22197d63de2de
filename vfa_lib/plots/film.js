// <vfa-film><img src="data:image/png;base64,…"></vfa-film> gives an animated PNG buttons to pause
// and step. Where no script runs, the image plays by itself.

function crc(bytes) {
  let sum = ~0;
  for (const byte of bytes) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return ~sum >>> 0;
}

const word = (n) => [n >>> 24, n >>> 16, n >>> 8, n];

function chunk(type, data) {
  const body = Uint8Array.from([...new TextEncoder().encode(type), ...data]);
  return new Blob([Uint8Array.from(word(data.length)), body, Uint8Array.from(word(crc(body)))]);
}

// A browser cannot pause an animated PNG, so cut it into stills. Each patches the one before.
function stills(address) {
  const file = Uint8Array.from(atob(address.split(",")[1]), (letter) => letter.charCodeAt(0));
  const read = new DataView(file.buffer);
  const frames = [];
  const shared = {};
  for (let at = 16; at < file.length; at += read.getUint32(at - 8) + 12) {
    const type = String.fromCharCode(...file.subarray(at - 4, at));
    const data = file.subarray(at, at + read.getUint32(at - 8));
    if (type === "fcTL") {
      const [x, y] = [read.getUint32(at + 12), read.getUint32(at + 16)];
      const delay = (1000 * read.getUint16(at + 20)) / read.getUint16(at + 22);
      const header = chunk("IHDR", [...data.subarray(4, 12), ...shared.IHDR.subarray(8)]);
      frames.push({ x, y, delay, header, pixels: [] });
    } else if (type === "IDAT" || type === "fdAT") {
      frames.at(-1)?.pixels.push(chunk("IDAT", data.subarray(type === "fdAT" ? 4 : 0)));
    } else shared[type] = data;
  }
  return Promise.all(
    frames.map(async ({ header, pixels, ...place }) => {
      const parts = [header, chunk("PLTE", shared.PLTE), ...pixels, chunk("IEND", [])];
      return { ...place, patch: await createImageBitmap(new Blob([file.subarray(0, 8), ...parts])) };
    }),
  );
}

// Keep plain keys from the notebook, whose shortcuts would move to another cell or fold this one.
function keepKeys(element) {
  element.addEventListener("keydown", (key) => {
    const runsCell = key.key === "Enter" && key.shiftKey;
    if (!(key.ctrlKey || key.metaKey || key.altKey || runsCell)) key.stopPropagation();
  });
  // Safari does not focus what is clicked.
  element.addEventListener("click", ({ target }) => target.closest("input, button")?.focus());
}

// Replacing a button's text, even by the same, would lose a click that is under way.
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const PLAYER = `<style>
  :host { display: block; width: fit-content; max-width: 100% }
  canvas { display: block; max-width: 100% }
  div { display: flex; align-items: center; gap: 6px; margin: 2px 12px; font: 13px sans-serif }
  button { font: inherit; min-width: 4.2em; padding: 3px 6px; cursor: pointer }
  input { flex: 1; min-width: 40px }
  span { min-width: 5em; text-align: right }
</style><canvas role="img"></canvas><div>
  <button></button><button>Back</button><button>Step</button>
  <input type="range" aria-label="frame" min="0" value="0"><span></span>
</div>`;

class Film extends HTMLElement {
  connectedCallback() {
    this.ready ??= this.build();
  }

  async build() {
    const image = this.querySelector("img");
    const frames = await stills(image.src);
    if (frames.length < 2) return;
    const root = this.attachShadow({ mode: "open" });
    root.innerHTML = PLAYER;
    const [canvas, play, back, step, track, count] = root.querySelectorAll(
      "canvas, button, input, span",
    );
    [canvas.width, canvas.height] = [frames[0].patch.width, frames[0].patch.height];
    canvas.setAttribute("aria-label", image.alt);
    track.max = frames.length - 1;
    let [now, drawn, inView, timer] = [0, -1, false];
    let playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;

    const go = (to = now, on = playing) => {
      [now, playing] = [(to + frames.length) % frames.length, on];
      for (const { patch, x, y } of frames.slice(now < drawn ? 0 : drawn + 1, now + 1))
        canvas.getContext("2d").drawImage(patch, x, y);
      drawn = track.value = now;
      count.textContent = `${now + 1} / ${frames.length}`;
      write(play, playing ? "Pause" : "Play");
      clearTimeout(timer);
      if (playing && inView) timer = setTimeout(() => go(now + 1), frames[now].delay);
    };
    play.onclick = () => go(now, !playing);
    back.onclick = () => go(now - 1, false);
    step.onclick = () => go(now + 1, false);
    track.onpointerdown = () => go(now, false);
    track.oninput = () => go(track.valueAsNumber, false);
    keepKeys(track.parentElement);
    go();
    // A film that played out of sight would slow every slider on the page.
    new IntersectionObserver((changes) => {
      inView = changes.at(-1).isIntersecting;
      go();
    }).observe(this);
  }
}

if (!customElements.get("vfa-film")) customElements.define("vfa-film", Film);
