"use strict";
// Users' text reaches the page only through textContent, or inside SVG that the server has escaped.

const byId = (id) => document.getElementById(id);
const COLUMNS = { id: "#", form: "Word", lemma: "Lemma", upos: "UPOS", xpos: "XPOS", feats: "Features", head: "Head",
  deprel: "Relation", confidence: "Confidence" };
const RELATIONS = {
  verb: [["Typical subjects", "nsubj", false], ["Typical objects", "obj", false]],
  other: [["Typically the subject of", "nsubj", true], ["Typically the object of", "obj", true]],
};
let hasVectors = false;
let latestWord = null;

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function say(text, isError = false) {
  Object.assign(byId("status"), { textContent: text, className: isError ? "error" : "" });
}

async function ask(path, body) {
  const headers = byId("token").value ? { Authorization: `Bearer ${byId("token").value}` } : {};
  const post = body && { method: "POST", body: JSON.stringify(body) };
  const reply = await fetch(path, { ...post, headers: { ...headers, "Content-Type": "application/json" } });
  if (reply.ok) return reply.json();
  if (reply.status === 401) {
    byId("token-field").hidden = false;
    byId("token").focus();
  }
  const isJson = reply.headers.get("Content-Type").includes("json");
  throw Object.assign(new Error(isJson ? (await reply.json()).detail : await reply.text()), { status: reply.status });
}

async function showWord(word) {
  const lists = byId("word-lists");
  latestWord = word;
  byId("word-title").textContent = word.form;
  lists.replaceChildren();
  if (!byId("word").open) byId("word").showModal();
  const relations = RELATIONS[["VERB", "AUX"].includes(word.upos) ? "verb" : "other"];
  const questions = [["Neighbours", "similar", {}],
    ...relations.map(([title, label, inverse]) => [title, "fillers", { label, inverse }])];
  const answers = await Promise.allSettled(questions.map(([, route, more]) =>
    ask(`api/${route}?${new URLSearchParams({ word: word.form, top: 8, ...more })}`)));
  if (latestWord !== word) return;
  if (answers[0].status === "rejected") {
    const { status, message } = answers[0].reason;
    add(lists, "p", { textContent: status === 404 ? "The vectors do not have this word." : message });
  }
  answers.forEach(({ value }, i) => {
    if (!value) return;
    const section = add(lists, "section");
    add(section, "h3", { textContent: questions[i][0] });
    const list = add(section, "ol");
    for (const found of value) add(add(list, "li"), "bdi", { textContent: found.word });
  });
}

// A sentence is one tab stop; the arrow keys move between its words.
function makeWordsButtons(svg, words) {
  const drawn = [...svg.querySelectorAll("[data-word]")];
  const forward = svg.querySelector("[data-rtl]") ? "ArrowLeft" : "ArrowRight";
  svg.setAttribute("role", "group");
  drawn.forEach((element, i) => {
    element.setAttribute("role", "button");
    element.setAttribute("tabindex", i ? -1 : 0);
    element.addEventListener("click", () => showWord(words[i]));
    element.addEventListener("keydown", (event) => {
      if (["Enter", " "].includes(event.key)) showWord(words[i]);
      else if (["ArrowLeft", "ArrowRight"].includes(event.key)) drawn[i + (event.key === forward ? 1 : -1)]?.focus();
      else return;
      event.preventDefault();
    });
  });
}

function addTable(parent, words) {
  const table = add(add(parent, "div", { className: "scroll", tabIndex: 0 }), "table");
  const header = add(add(table, "thead"), "tr");
  for (const title of Object.values(COLUMNS)) add(header, "th", { textContent: title, scope: "col" });
  const body = add(table, "tbody");
  for (const word of words) {
    const row = add(body, "tr");
    const feats = Object.entries(word.feats).map((pair) => pair.join("=")).join(" ");
    for (const name of Object.keys(COLUMNS)) add(row, "td", { textContent: { ...word, feats }[name] ?? "", dir: "auto" });
  }
}

function addSentence(sentence, drawing, isOnly) {
  const section = add(byId("sentences"), "section");
  add(section, "h2", { textContent: sentence.text, dir: "auto" });
  const svg = new DOMParser().parseFromString(drawing, "image/svg+xml").documentElement;
  const dir = svg.querySelector("[data-rtl]") ? "rtl" : "ltr";
  add(section, "div", { className: "scroll diagram", dir, tabIndex: hasVectors ? -1 : 0 }).append(svg);
  if (hasVectors) makeWordsButtons(svg, sentence.words);
  const details = add(section, "details", { open: isOnly });
  add(details, "summary", { textContent: "Table" });
  addTable(details, sentence.words);
}

async function parse(event) {
  event.preventDefault();
  say("Parsing…");
  try {
    const input_format = byId("lines").checked ? "lines" : "text";
    const view = await ask("api/view",
      { text: byId("text").value, model: byId("model").value || null, input_format, confidence: true });
    byId("sentences").replaceChildren();
    view.sentences.forEach((sentence, i) => addSentence(sentence, view.svg[i], view.total === 1));
    URL.revokeObjectURL(byId("download").href);
    Object.assign(byId("download"), { href: URL.createObjectURL(new Blob([view.conllu])), hidden: !view.total });
    const cut = view.total > view.svg.length ? ` The first ${view.svg.length} are shown; the download has all.` : "";
    const hint = hasVectors ? " Click a word, or use the arrow keys and Enter, for its neighbours." : "";
    say(`${view.total} sentence${view.total === 1 ? "" : "s"}.${cut} Dashed orange arcs are doubtful.${hint}`);
  } catch (error) {
    say(error.message, true);
  }
}

byId("form").addEventListener("submit", parse);
byId("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
});
byId("word").addEventListener("click", (event) => event.target === byId("word") && byId("word").close());
ask("health").then(({ models, vectors }) => {
  hasVectors = vectors.length > 0;
  for (const name of models) add(byId("model"), "option", { textContent: name });
}, (error) => say(error.message, true));
