"use strict";
const byId = (id) => document.getElementById(id);

// Children go in as nodes or as text, never as markup.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function meter(share) {
  const filled = make("i", "");
  filled.style.width = `${100 * share}%`;
  return make("span", "meter", filled);
}

// A drawing shrinks to fit its box, but not until it cannot be read.
function fit(drawing) {
  const width = drawing.viewBox.baseVal.width;
  drawing.style.width = `clamp(${0.75 * width}px, 100%, ${width}px)`;
  reveal(drawing.parentElement, drawing.querySelector("text"));
}

function reveal(frame, part) {
  const box = part.getBoundingClientRect(), view = frame.getBoundingClientRect();
  if (box.left < view.left || box.right > view.right || box.top < view.top || box.bottom > view.bottom) {
    frame.scrollBy((box.left + box.right - view.left - view.right) / 2, (box.top + box.bottom - view.top - view.bottom) / 2);
  }
}

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

class Player {
  constructor(data, sheet) {
    Object.assign(this, { data, sheet, timer: null });
    byId("world").hidden = byId("legend").hidden = !sheet;
    if (sheet) [byId("world").width, byId("world").height] = data.sheet.size;
    if (byId("graph")) {
      byId("walk").append(byId("graph").firstElementChild.cloneNode(true));
      byId("walk").hidden = false;
    }
    byId("tabs").append(...data.episodes.map((episode) => {
      const tab = make("button", "", `${episode.name} `, make("b", "", episode.score));
      tab.onclick = () => this.open(episode);
      return tab;
    }));
    byId("slider").oninput = () => this.seek(Number(byId("slider").value));
    byId("back").onclick = () => this.seek(this.place - 1);
    byId("next").onclick = () => this.seek(this.place + 1);
    byId("play").onclick = () => (this.timer ? this.pause() : this.play());
    byId("player").hidden = false;
    this.open(data.episodes[1]);
  }

  open(episode) {
    Object.assign(this, { turns: episode.turns, painted: -1 });
    this.data.episodes.forEach((one, place) => {
      byId("tabs").children[place].setAttribute("aria-pressed", one === episode);
    });
    const cut = this.turns.at(-1).agent === null ? "" : `the first ${this.turns.length} turns of `;
    byId("seed").textContent = `${cut}the episode with seed ${episode.seed}`;
    byId("slider").max = this.turns.length - 1;
    this.seek(0);
  }

  seek(place) {
    this.pause();
    this.show(place);
  }

  play() {
    const last = this.turns.length - 1;
    if (this.place === last) this.show(0);
    byId("play").textContent = "Pause";
    const advance = () => (this.place < last ? this.show(this.place + 1) : this.pause());
    this.timer = setInterval(advance, 1000 / Math.min(this.data.turnsPerSecond, 50));
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    byId("play").textContent = "Play";
  }

  show(place) {
    this.place = byId("slider").value = Math.max(0, Math.min(place, this.turns.length - 1));
    const turn = this.turns[this.place];
    byId("position").textContent = `step ${turn.step} of ${this.turns.at(-1).step} · score ${turn.score}`;
    if (this.sheet) this.paint();
    this.showObservation(turn);
    this.showDecision(turn);
    if (byId("graph")) this.showPath(turn.path ?? []);
    else this.showRules(turn);
    document.dispatchEvent(new CustomEvent("turn", { detail: (turn.rules ?? []).map(([number]) => number) }));
  }

  // A picture is the patches that changed since the one before, so only the newest of each is drawn.
  paint() {
    const { side, size } = this.data.sheet, newest = new Map(), pen = byId("world").getContext("2d");
    const [columns, sheetColumns] = [Math.ceil(size[0] / side), this.sheet.width / side];
    for (const { patches = [] } of this.turns.slice(this.place < this.painted ? 0 : this.painted + 1, this.place + 1)) {
      for (let at = 0; at < patches.length; at += 2) newest.set(patches[at], patches[at + 1]);
    }
    const corner = (number, across) => [(number % across) * side, Math.floor(number / across) * side, side, side];
    newest.forEach((patch, place) => pen.drawImage(this.sheet, ...corner(patch, sheetColumns), ...corner(place, columns)));
    this.painted = this.place;
    const drawn = this.turns.slice(0, this.place + 1).findLast((turn) => turn.patches);
    const step = this.turns[this.place].step;
    byId("stale").textContent = drawn && drawn.step !== step && !this.timer ? `picture from step ${drawn.step}` : "";
  }

  showObservation(turn) {
    const seen = turn.seen ?? [], own = this.turns.filter((other) => other.agent === turn.agent);
    const traced = seen.length <= 16 && seen.some(([, value]) => isFinite(value));
    byId("seen-title").hidden = !seen.length;
    byId("seen").className = traced ? "traced" : "";
    byId("seen").replaceChildren(...seen.map(([name, value], feature) => {
      const values = traced ? own.map((other) => Number(other.seen[feature][1])) : [NaN];
      const line = values.every(isFinite) ? [this.trace(values, own.indexOf(turn))] : [];
      return make("div", "", make("span", "", name), ...line, make("b", "", value));
    }));
  }

  // One feature over the whole episode, with a dot at the present.
  trace(values, present) {
    const canvas = Object.assign(make("canvas", ""), { width: 400, height: 48 }), pen = canvas.getContext("2d");
    const low = Math.min(...values), span = Math.max(...values) - low;
    const point = (at) => [7 + (386 * at) / (values.length - 1 || 1), span ? 41 - (34 * (values[at] - low)) / span : 24];
    Object.assign(pen, { strokeStyle: "#8fa3c8", fillStyle: "#e07b00", lineWidth: 2, lineJoin: "round" });
    values.forEach((_, at) => pen.lineTo(...point(at)));
    pen.stroke();
    pen.beginPath();
    pen.arc(...point(present), 6, 0, 2 * Math.PI);
    pen.fill();
    return canvas;
  }

  showDecision(turn) {
    const { agents, colours } = this.data, ended = turn.agent === null;
    const who = make("span", "", agents.length ? `${agents[turn.agent]}: ` : "Action: ");
    who.style.color = colours[turn.agent % colours.length] ?? "var(--muted)";
    byId("verdict").replaceChildren(...(ended ? ["The episode has ended"] : [who, turn.action]));
    byId("reason").textContent = ended ? `It scored ${turn.score} in ${turn.step} steps.` : turn.reason;
    byId("forbidden").replaceChildren(...(turn.forbidden ?? []).map(
      ([action, why]) => make("p", "remark", `It could not take ${action}; ${why}.`),
    ));
    byId("chances").replaceChildren(...(turn.actions ?? []).map(([action, score, chance, percent]) => make(
      "div", action === turn.taken ? "taken" : "",
      make("span", "", action), meter(chance), make("span", "", percent), make("span", "muted", `score ${score}`),
    )));
  }

  // Under each action, from the one taken down to the least likely.
  showRules({ rules = [], actions = [], taken }) {
    const which = rules.length >= this.data.mostRules ? `The ${rules.length} strongest rules` : "The rules";
    byId("why-title").textContent = rules.length ? `${which} that counted, and what each gave` : "";
    const line = ([number, , gives, match]) => {
      const condition = this.data.conditions[number];
      const remark = make("span", "muted", ` #${number}${match < 100 ? `, matches ${match}%` : ""}`);
      return make(
        "div", "", make("span", gives.startsWith("-") ? "against" : "for", gives),
        make("span", "", condition === "always" ? condition : `if ${condition}`, remark),
      );
    };
    const ranked = [...actions].sort((a, b) => (b[0] === taken) - (a[0] === taken) || b[1] - a[1]);
    byId("why").replaceChildren(...ranked.flatMap(([action, score]) => {
      const own = rules.filter((rule) => rule[1] === action);
      return own.length ? [make("h4", "", make("span", "", score), `to ${action}`), ...own.map(line)] : [];
    }));
  }

  showPath(path) {
    const walk = byId("walk");
    byId("why-title").textContent = path.length ? "The path that it took" : "";
    byId("why").className = "path";
    byId("why").replaceChildren(...path.map(
      ([node, , text]) => make("div", "", make("span", "muted", `node ${node}`), make("span", "", text)),
    ));
    walk.querySelectorAll(".lit").forEach((part) => part.classList.remove("lit"));
    for (const [node, next] of path) {
      walk.querySelectorAll(`[data-node="${node}"], [data-link="${node}-${next}"]`).forEach((part) => part.classList.add("lit"));
    }
    if (path.length) reveal(walk, walk.querySelector(`[data-node="${path.at(-1)[0]}"]`));
  }
}

if (byId("graph")) fit(byId("graph").firstElementChild);
unpack(byId("episodes-data").textContent).then(async (data) => {
  const sheet = data.sheet && Object.assign(new Image(), { src: data.sheet.source });
  await sheet?.decode();
  new Player(data, sheet);
});
