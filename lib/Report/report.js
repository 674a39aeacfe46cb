"use strict";
// Text is only ever moved as nodes or as textContent, never parsed as HTML.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const table = document.getElementById("lines");
const order = document.getElementById("order");
const setting = (name) => document.querySelector(`[name=${name}]:checked`)?.value;
let chosenRow = "";

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const TOKENS =
  /(?<string>"(?:[^"\\]|\\.)*")|(?<comment>\/\/.*|#\s.*)|(?<op>(?<![\w.%!#@$])[a-z]\w*(?:\.[\w:]+)+)/g;

function colour(code) {
  const text = code.textContent;
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(TOKENS)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    parts.push(text.slice(end, match.index), element("span", kind, match[0]));
    end = match.index + match[0].length;
  }
  code.replaceChildren(...parts, text.slice(end));
}

function copyLine(code) {
  const row = code.closest("tr");
  const copy = code.cloneNode(true);
  copy.dataset.row = row.id;
  copy.dataset.at ??= row.cells[0].textContent;
  return copy;
}

function pane(title, lines) {
  const body = element("div", "pane");
  body.tabIndex = 0;
  for (const line of lines) body.append(line);
  return element("div", "", element("h3", "", title), body);
}

function buildPanes() {
  const inOrder = (selector) =>
    all(selector, table).map(copyLine).sort((a, b) => a.dataset.at - b.dataset.at);
  const source = all("tbody:not(:last-child) :is(.file, .source code)", table).map((node) =>
    node.matches(".file") ? element("h4", "", node.textContent) : copyLine(node),
  );
  order.replaceChildren(
    pane("Source", source),
    pane("IR", inOrder(`[data-stage="${setting("stage")}"] code`)),
    pane("PTX", inOrder(".ptx code")),
  );
}

// Marks all that comes from one source line, and brings it into view except in `stillPane`.
function choose(row, stillPane) {
  chosenRow = row;
  for (const node of all(".chosen")) node.classList.remove("chosen");
  if (!/^f\d+-\d+$/.test(row)) return;
  for (const node of all(`#${row}, [data-row=${row}]`)) node.classList.add("chosen");
  for (const body of all(".pane")) {
    const first = body.querySelector(".chosen");
    if (first && body !== stillPane) body.scrollTop = first.offsetTop - body.clientHeight / 3;
  }
}

function show() {
  for (const cell of all("[data-stage]")) cell.hidden = cell.dataset.stage !== setting("stage");
  table.hidden = setting("view") === "order";
  order.hidden = !table.hidden;
  if (table.hidden) buildPanes();
  choose(chosenRow);
  if (table.hidden) order.scrollIntoView({ block: "end" });
}

document.getElementById("code").addEventListener("change", show);
order.addEventListener("click", ({ target }) => {
  const line = target.closest("code");
  if (line) choose(line.dataset.row, line.parentNode);
});
table.addEventListener("click", ({ target }) => {
  if (getSelection().isCollapsed) target.closest("[data-at]")?.classList.toggle("whole");
  choose(target.closest("tr[id]")?.id ?? chosenRow);
});
document.addEventListener("click", ({ target }) => {
  const link = target.closest(":is(#overview, #loops) a");
  if (!link) return;
  choose(link.getAttribute("href").slice(1));
  if (table.hidden) order.scrollIntoView({ block: "end" });
});
addEventListener("hashchange", () => choose(location.hash.slice(1)));

all("code").forEach(colour);
for (const controls of all("fieldset")) controls.hidden = false;
chosenRow = location.hash.slice(1);
show();
