// The site's script. It follows film.js and controls.js in one file.

// <vfa-reel src="…"> keeps a film's room, and like a lazy image loads it when the reader comes near.
class Reel extends HTMLElement {
  connectedCallback() {
    const load = (changes, observer) => {
      if (!changes.at(-1).isIntersecting) return;
      observer.disconnect();
      this.append(make("script", { src: this.getAttribute("src") }));
    };
    new IntersectionObserver(load, { rootMargin: "100%" }).observe(this);
  }
}
customElements.define("vfa-reel", Reel);

// A lab without a kernel. Controls and picture are both set from one recording, so they agree.
function wake(lab) {
  const { controls, pictures } = JSON.parse(lab.querySelector("script").textContent);
  const [first, frame] = [pictures[0], lab.querySelector(".vfa-picture")];
  const note = make("p", { role: "status" });
  let now = first;

  // The recording with control i at `setting` that disturbs the other controls least.
  function nearest(i, setting) {
    const cost = ({ settings }) =>
      settings.reduce((sum, k, j) => {
        const gap = Math.abs(k - now.settings[j]) / controls[j].texts.length;
        return sum + (gap && 1 + gap / controls.length);
      }, 0);
    const fitting = pictures.filter(({ settings }) => settings[i] === setting);
    return fitting.reduce((best, next) => (best && cost(best) <= cost(next) ? best : next), null);
  }

  function go(next, touched) {
    const moved = controls.flatMap(({ title, texts }, j) =>
      j === touched || next.settings[j] === now.settings[j] ? [] : `${title} to ${texts[next.settings[j]]}`,
    );
    tell(moved.length ? `That combination was not recorded, so this also moved ${moved.join(", ")}.` : "");
    now = next;
    fields.forEach(({ show }, j) => show(now.settings[j]));
    frame.innerHTML = now.html;
    for (const step of [-1, 1]) {
      const ahead = nearest(touched, now.settings[touched] + step)?.html ?? "";
      for (const [, src] of ahead.matchAll(/<img src="(.*?)"/g)) new Image().src = src;
    }
  }

  function tell(complaint) {
    const usual = `Recorded at ${pictures.length} settings. In Jupyter, it runs live.`;
    write(note, complaint || usual);
    note.className = complaint && "vfa-complaint";
  }

  const fields = controls.map((control, i) => {
    const [element, show] = KINDS[control.kind](control, (k) => go(nearest(i, k), i), tell);
    element.className = `vfa-${control.kind}`;
    show(first.settings[i]);
    return { element, show };
  });
  const fieldset = make("fieldset", {}, ...fields.map(({ element }) => element));
  keepKeys(fieldset); // or the theme's arrow keys would turn the page
  lab.prepend(fieldset);
  lab.append(note);
  tell("");
}

// Search excerpts are plain text, so a formula is given as its symbols if it is simple.
function plain(tex) {
  const letters = { alpha: "α", beta: "β", gamma: "γ", delta: "δ", epsilon: "ε", varepsilon: "ε", lambda: "λ", mu: "μ", pi: "π", rho: "ρ" };
  const text = tex
    .trim()
    .slice(2, -2)
    .replace(/\\(?:mathbf|mathrm|text)\b/g, "")
    .replace(/\\([a-z]+)/g, (command, name) => letters[name] ?? command);
  return /[\\^_]/.test(text) ? "…" : text.replace(/[{}]/g, "");
}

function mendSearch() {
  const toText = Search.htmlToText;
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    for (const math of page.querySelectorAll(".math")) math.textContent = plain(math.textContent);
    return toText(page.documentElement.outerHTML, anchor);
  };
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".vfa-lab").forEach(wake);
  if (typeof Search !== "undefined") mendSearch();
  // The theme has two contents buttons, and listens only to the first, which it hides.
  const [heard, ...others] = document.querySelectorAll(".primary-toggle");
  for (const button of others) button.onclick = () => heard.click();
});
