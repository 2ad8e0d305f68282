// The playground. A shape is known by its link: the query that holds its recipe, as in app/studio.py.

import { Viewer, readGlb } from "./viewer.js";

const VARIATIONS = 8, KEPT_SHAPES = 64, KEPT_HISTORY = 60;
const BLANK = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>";
const $ = (id) => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
const fields = $("recipe").elements;
const controls = [...fields].filter((control) => control.name);
const viewer = new Viewer($("view"));
const about = await ask("about");
const shapes = new Map(); // the latest answers, by link
let shown = null; // the shape on the stage, with its link and bytes
let wanted = null; // the link that was last asked for

// The server

async function ask(route, link = "") {
  const answer = await fetch(route, { method: "POST", body: link }).then(
    (response) => response.json(),
    () => ({ error: "no answer came from `taps3d serve`: look at its terminal, and start it again if it has stopped" }),
  );
  if (answer.error) throw Object.assign(new Error(answer.error), answer);
  return answer;
}

/** A line of jobs that run one at a time, so that each can see whether it is still needed when its turn comes. */
function line() {
  let last = Promise.resolve();
  return (job) => (last = last.then(job, job));
}
const [onStage, inGallery, inCollection] = [line(), line(), line()];

async function shapeOf(link) {
  if (!shapes.has(link)) {
    const shape = await ask("shape", link);
    if (shape.model !== about.model) location.reload(); // the server was started again, with another model
    shapes.set(link, shape);
    if (shapes.size > KEPT_SHAPES) shapes.delete(shapes.keys().next().value);
  }
  return shapes.get(link);
}

// Links and the form

/** A recipe's link, with some values changed. Defaults are left out, so that one shape has one link. */
function linkOf(recipe, changes = {}) {
  const values = { ...Object.fromEntries(new URLSearchParams(recipe)), ...changes };
  const entries = [...controls.map((control) => control.name), "force"].map((name) => [name, `${values[name] ?? ""}`.trim()]);
  return `${new URLSearchParams(entries.filter(([name, value]) => value && value !== fields[name]?.defaultValue))}`;
}

function fill(link) {
  const values = new URLSearchParams(link);
  for (const control of controls) {
    if (control.type === "checkbox") control.checked = values.has(control.name);
    else control.value = values.get(control.name) ?? control.defaultValue;
  }
  labelSliders();
}

function labelSliders() {
  fields.blend.disabled = !fields.second.value.trim();
  for (const label of document.querySelectorAll("[data-shows]")) {
    const slider = fields[label.dataset.shows];
    label.textContent = slider.disabled ? "" : slider.value;
  }
}

/** What the form says. Prompts that were forced stay so until they are changed. */
function formLink() {
  const [now, before] = [new FormData($("recipe")), new URLSearchParams(wanted ?? "")];
  const same = ["prompt", "second"].every((name) => now.get(name).trim() === (before.get(name) ?? ""));
  return linkOf(now, { force: same ? before.get("force") : null });
}

// The stage

/** Show a link's shape. If it is refused, the stage, the address and the download stay with the one before. */
function go(link) {
  wanted = link;
  $("refusal").hidden = true;
  setBusy(`Making “${new URLSearchParams(link).get("prompt") ?? ""}”…`);
  onStage(async () => {
    try {
      if (link !== wanted) return;
      const shape = await shapeOf(link);
      const bytes = Uint8Array.from(atob(shape.file), (letter) => letter.charCodeAt(0));
      const mesh = await readGlb(bytes);
      if (link === wanted && link !== shown?.link) show({ ...shape, link, bytes }, mesh);
    } catch (error) {
      if (link === wanted) refuse(error);
    }
    if (link === wanted) setBusy("");
  });
}

function open(link) {
  fill(link);
  go(link);
}

function setBusy(text) {
  $("status").textContent = text;
  $("stage").ariaBusy = Boolean(text);
}

function refuse({ message, forcible }) {
  $("reason").textContent = sentence(message);
  $("force").hidden = !forcible;
  $("refusal").hidden = false;
}

function show(shape, mesh) {
  if (linkOf(location.search) !== shape.link) history[shown ? "pushState" : "replaceState"](null, "", `?${shape.link}`);
  shown = shape;
  viewer.show(mesh, shape.upright);
  $("still").src = shape.picture;
  document.title = `${shape.title} · taps3d`;
  for (const name of ["title", "facts", "name"]) $(name).textContent = shape[name];
  $("warnings").replaceChildren(...shape.warnings.map((text) => element("li", { textContent: sentence(text) })));
  $("copy-command").title = shape.command;
  for (const id of ["download", "copy-link", "copy-command", "more"]) $(id).disabled = false;
  remember(shape);
  showVariations();
  if (about.in_project) showNearest(shape);
}

function showNearest(shape) {
  const say = (text, picture = BLANK) => {
    if (shape !== shown) return;
    $("nearest-text").textContent = text;
    $("nearest-picture").src = picture;
  };
  say("Comparing…");
  inCollection(async () => {
    if (shape !== shown) return;
    await ask("nearest", shape.link).then(
      ({ name, likeness, copy, picture }) => {
        const verdict = copy ? "the shape on show is a copy of it" : "the shape on show is not a copy";
        say(`${name}\nLikeness ${(Math.floor(100 * likeness) / 100).toFixed(2)}: ${verdict}.`, picture);
      },
      (error) => say(sentence(error.message)),
    );
  });
}

// Variations and history

function tile(link, text, picture = BLANK, hint = text) {
  const anchor = element("a", { href: `?${link}`, title: hint });
  anchor.append(element("img", { src: picture, alt: "" }), element("span", { textContent: text }));
  return anchor;
}

function markShown() {
  for (const anchor of document.querySelectorAll(".tiles a")) anchor.ariaCurrent = anchor.search === `?${shown?.link}`;
}

/** The seed that the gallery varies, as a link has it. The texture's is the shape's unless it is given. */
function variedSeed(link) {
  const values = new URLSearchParams(link);
  return Number(values.get($("vary").value) ?? values.get("seed"));
}

/** The gallery stays as it is while the shape on show is one of its own. */
function showVariations() {
  const links = [...$("gallery").children].map((anchor) => anchor.search.slice(1));
  if (!links.includes(shown.link)) {
    $("gallery").replaceChildren();
    addVariations(Math.floor(variedSeed(shown.link) / VARIATIONS) * VARIATIONS);
  }
  markShown();
}

function addVariations(first) {
  for (let seed = first; seed < first + VARIATIONS; seed++) {
    const link = seed === variedSeed(shown.link) ? shown.link : linkOf(shown.link, { [$("vary").value]: seed });
    const anchor = $("gallery").appendChild(tile(link, `${$("vary").value === "seed" ? "Seed" : "Paint"} ${seed}`));
    inGallery(async () => {
      await onStage(() => {}); // the stage comes first
      if (!anchor.isConnected) return;
      await shapeOf(link).then(
        (shape) => (anchor.firstChild.src = shape.picture),
        (error) => {
          anchor.lastChild.append(": none");
          anchor.title = sentence(error.message);
        },
      );
    });
  }
}

let past = [];

/** Change the history, which the browser keeps for each model and shares between tabs. */
function changeHistory(change) {
  const key = `history ${about.model}`;
  try {
    const stored = JSON.parse(localStorage.getItem(key)) ?? [];
    localStorage.setItem(key, JSON.stringify((past = change(stored))));
  } catch {
    past = change(past); // storage is full or forbidden, so it lasts as long as the page
  }
  $("history").replaceChildren(...past.map(({ link, title, picture, facts }) => tile(link, title, picture, `${title}\n${facts}`)));
  markShown();
}

function remember({ link, title, picture, facts }) {
  changeHistory((old) =>
    old.some((entry) => entry.link === link) ? old : [{ link, title, picture, facts }, ...old].slice(0, KEPT_HISTORY),
  );
}

// What the visitor does

$("recipe").onsubmit = (event) => {
  event.preventDefault();
  go(formLink());
};
$("recipe").oninput = labelSliders;
$("recipe").onchange = () => $("recipe").requestSubmit();
$("force").onclick = () => go(linkOf(wanted, { force: "on" }));
$("look").onchange = $("edges").onchange = () => viewer.restyle({ look: $("look").value, edges: $("edges").checked });
$("clear").onclick = () => changeHistory(() => []);
$("vary").onchange = () => {
  $("gallery").replaceChildren();
  if (shown) showVariations();
};
$("more").onclick = () => {
  addVariations(variedSeed($("gallery").lastChild.search) + 1);
  $("gallery").lastChild.scrollIntoView({ block: "nearest" });
};
$("download").onclick = () => {
  const href = URL.createObjectURL(new Blob([shown.bytes], { type: "model/gltf-binary" }));
  element("a", { href, download: shown.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};
for (const [id, text] of [["copy-link", () => location.href], ["copy-command", () => shown.command]]) {
  const label = $(id).textContent;
  $(id).onclick = async () => {
    await navigator.clipboard.writeText(text()).then(() => ($(id).textContent = "Copied"), refuse);
    setTimeout(() => ($(id).textContent = label), 1200);
  };
}
document.onclick = (event) => {
  const anchor = event.target.closest("a");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return; // those open a tab
  event.preventDefault();
  open(anchor.search.slice(1));
};
window.onpopstate = () => open(linkOf(location.search));

// The start

if (about.adventure === null) $("adventure-hint").textContent = "This model has no adventure to set.";
Object.assign(fields.adventure, { defaultValue: about.adventure ?? "", disabled: about.adventure === null });
fields.own_colors.disabled = !about.own_colors;
$("nearest").hidden = !about.in_project;
$("still").hidden = Boolean(viewer.gl);
$("looks").hidden = $("view").hidden = !viewer.gl;
$("examples").append(...about.examples.map((prompt) => element("a", { href: `?${linkOf({ prompt })}`, textContent: prompt })));
changeHistory((old) => old);
window.onstorage = () => changeHistory((old) => old);
open(linkOf(location.search) || (past[0]?.link ?? linkOf({ prompt: about.examples[0] })));
