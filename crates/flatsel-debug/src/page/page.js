"use strict";
// Everything from the input reaches the page as a text node, never as markup.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
const list = byId("accesses");
const entries = [];
let chosen = null;
let source = { file: null, lines: [], marked: [] };

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const number = (line) => html("span", { class: "number" }, String(line));
const faint = (text) => html("span", { class: "faint" }, text);

function showFile(file) {
  if (source.file === file) return;
  const lines = report.files[file].lines.map((text, index) => html("div", {}, number(index + 1), text));
  for (const entry of entries.filter((entry) => entry.file === file).reverse()) {
    const line = lines[entry.access.line - 1];
    line?.classList.add("access");
    if (line) line.onclick = () => choose(entry, false);
  }
  // The browser lays out only the chunks in view, which keeps a long file quick.
  const chunks = [];
  for (let first = 0; first < lines.length; first += 100) {
    const chunk = html("div", { class: "chunk" }, lines.slice(first, first + 100));
    chunk.style.containIntrinsicSize = `auto 1px auto ${chunk.childElementCount * 1.5}em`;
    chunks.push(chunk);
  }
  byId("source").replaceChildren(html("div", {}, chunks));
  source = { file, lines, marked: [] };
}

function mark(line, style, scroll) {
  const row = source.lines[line - 1];
  if (!row) return;
  row.classList.add(style);
  source.marked.push(row);
  if (!scroll) return;
  const pane = byId("source");
  pane.scrollTop += row.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight * 0.6;
}

// Each subtree gets a band of its own, so nothing overlaps. Children follow their parent in `nodes`.
function drawTree(nodes) {
  const [letter, height, gapX, gapY] = [7.6, 38, 12, 20];
  const clip = (text) => (text.length > 28 ? text.slice(0, 27) + "…" : text);
  const boxes = nodes.map((node) => {
    const label = clip(node.label);
    const facts = [node.type, node.divergent ? "divergent" : "uniform"].filter(Boolean).join(" ") + (node.elided ? " …" : "");
    return { label, facts, width: Math.max(label.length * letter, facts.length * letter * 0.88) + 14, left: 2, y: 2 };
  });
  for (let index = nodes.length - 1; index >= 0; index--) {
    const box = boxes[index];
    box.below = nodes[index].operands.reduce((sum, child) => sum + boxes[child].band + gapX, -gapX);
    box.band = Math.max(box.width, box.below);
  }
  const middle = (box) => box.left + box.band / 2;
  const parts = nodes.flatMap((node, index) => {
    const box = boxes[index];
    let left = middle(box) - box.below / 2;
    const edges = node.operands.map((operand) => {
      const child = Object.assign(boxes[operand], { left, y: box.y + height + gapY });
      left += child.band + gapX;
      return svg("path", { d: `M${middle(box)} ${box.y + height}L${middle(child)} ${child.y}` });
    });
    const styles = [node.matched && "matched", node.divergent && "divergent", node.line && "linked"];
    const group = svg("g", { class: styles.filter(Boolean).join(" ") },
      svg("title", {}, node.label + (node.line ? `, line ${node.line}` : "")),
      svg("rect", { x: middle(box) - box.width / 2, y: box.y, width: box.width, height, rx: 5 }),
      svg("text", { x: middle(box), y: box.y + 16 }, box.label),
      svg("text", { x: middle(box), y: box.y + 31, class: "facts" }, box.facts));
    if (node.line) {
      fill(group, { tabindex: 0, role: "link" }, []);
      group.onclick = () => {
        for (const row of source.marked) row.classList.remove("shown");
        mark(node.line, "shown", true);
      };
      group.onkeydown = (event) => void (event.key === "Enter" && group.onclick());
    }
    return [...edges, group];
  });
  const size = { width: boxes[0].band + 4, height: Math.max(...boxes.map((box) => box.y)) + height + 2 };
  return html("div", { class: "drawing" }, svg("svg", { ...size, role: "group", "aria-label": "Expression tree" }, parts));
}

function patternRow(rank, outcome, reason) {
  const pattern = report.patterns[rank];
  const terms = Object.entries(pattern.terms).map(([name, value]) => `${name} ${value}`).join(", ");
  return html("tr", {},
    html("td", { class: outcome }, outcome),
    html("td", { title: pattern.source },
      html("code", {}, pattern.instructions.join(" + ")),
      html("div", { class: "faint" }, `${pattern.class} at ${pattern.places.join(" ← ")}`),
      html("div", { class: "faint" }, `complexity ${pattern.complexity}: ${terms}`)),
    html("td", {}, reason));
}

const section = (title, texts) =>
  texts.length ? [html("h3", {}, title), html("ul", {}, texts.map((text) => html("li", {}, text)))] : [];

function describePiece(piece) {
  const rows = piece.losers.map((loser) => patternRow(loser.pattern, "lost", loser.reason));
  const others = piece.excluded.reduce((sum, group) => sum + group.count, 0);
  return html("div", {},
    html("h2", {}, piece.instruction ?? `${piece.family} access`),
    piece.mir && html("pre", {}, piece.mir),
    piece.reason && html("p", {}, piece.reason),
    piece.unfolded && html("p", {}, `The offset is not folded whole: ${piece.unfolded}.`),
    html("h3", {}, piece.pattern === null ? "Expression" : "Expression, with what the instruction covers in green"),
    drawTree(piece.tree),
    piece.pattern !== null && [
      html("h3", {}, "Patterns, in rank order"),
      html("table", {}, rows, patternRow(piece.pattern, "won", piece.address ?? "")),
    ],
    others && html("details", {},
      html("summary", {}, `${others} more patterns rank higher, for other kinds of access`),
      html("ul", {}, piece.excluded.map((group) => html("li", {}, `${group.count}: ${group.reason}`)))));
}

function choose(entry, scroll = true) {
  const { access, owner } = entry;
  chosen?.row.setAttribute("aria-selected", false);
  chosen = entry;
  entry.row.setAttribute("aria-selected", true);
  entry.row.scrollIntoView({ block: "nearest" });
  list.setAttribute("aria-activedescendant", entry.row.id);
  history.replaceState(null, "", "#" + entry.index);

  showFile(entry.file);
  for (const row of source.marked.splice(0)) row.classList.remove("chosen", "used", "shown");
  for (const node of access.pieces.flatMap((piece) => piece.tree)) if (node.matched) mark(node.line, "used");
  mark(access.line, "chosen", scroll);

  const original = access.original ? `, from ${access.original}` : "";
  byId("detail").replaceChildren(html("div", {},
    html("p", {}, faint(`${report.files[entry.file].name}:${access.line} in @${owner.name}, for ${owner.processor}${original}`)),
    html("pre", {}, access.source),
    section("The address optimiser", access.optimiser),
    section("Before matching", access.notes),
    section("What would do better", access.hints),
    access.pieces.map(describePiece)));
  byId("detail").scrollTop = 0;
}

const headings = [];
report.files.forEach(({ functions }, file) => {
  for (const owner of functions.filter((owner) => owner.accesses.length || owner.error)) {
    const heading = { row: html("div", { class: "function", role: "presentation" }, `@${owner.name}`), entries: [] };
    headings.push(heading);
    list.append(heading.row);
    if (owner.error) list.append(html("div", { class: "lost", role: "presentation", title: owner.error }, owner.error));
    for (const access of owner.accesses) {
      const index = entries.length;
      const names = access.pieces.map((piece) => piece.instruction ?? piece.family).join(", ") || "removed";
      const row = html("div", { id: "access-" + index, role: "option", "aria-selected": false },
        number(access.line), names, faint("  " + access.source));
      const entry = { index, file, owner, access, row, words: `${owner.name} ${row.textContent}`.toLowerCase() };
      row.onclick = () => choose(entry);
      entries.push(entry);
      heading.entries.push(entry);
      list.append(row);
    }
  }
});

function filter() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  for (const entry of entries) entry.row.hidden = !words.every((word) => entry.words.includes(word));
  for (const { row, entries } of headings) row.hidden = entries.length > 0 && entries.every((entry) => entry.row.hidden);
  const shown = entries.filter((entry) => !entry.row.hidden);
  const count = shown.length === entries.length ? shown.length : `${shown.length} of ${entries.length}`;
  byId("summary").textContent = `${count} ${entries.length === 1 ? "access" : "accesses"}`;
  if (shown.length && chosen?.row.hidden) choose(shown[0]);
}

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = event.target === byId("filter");
  const arrows = typing || event.target === list || event.target === document.body;
  const steps = { ...(arrows && { ArrowDown: 1, ArrowUp: -1 }), ...(!typing && { j: 1, k: -1 }) };
  if (event.target === list) Object.assign(steps, { Home: -Infinity, End: Infinity, PageDown: 10, PageUp: -10 });
  if (event.key in steps) {
    const shown = entries.filter((entry) => !entry.row.hidden);
    const next = shown[Math.max(0, Math.min(shown.length - 1, shown.indexOf(chosen) + steps[event.key]))];
    if (next) choose(next);
  } else if (event.key === "/" && !typing) {
    byId("filter").focus();
  } else if (typing && (event.key === "Enter" || event.key === "Escape")) {
    list.focus();
  } else {
    return;
  }
  event.preventDefault();
};

function followLink() {
  const entry = entries[Number(location.hash.slice(1))] ?? entries[0];
  if (entry) return choose(entry);
  if (report.files.length) showFile(0);
  byId("detail").append(html("p", {}, "There are no memory accesses to show."));
}

byId("filter").oninput = filter;
window.onhashchange = followLink;
document.title = byId("title").textContent = "isel-dump: " + report.files.map((file) => file.name).join(", ");
filter();
followLink();
