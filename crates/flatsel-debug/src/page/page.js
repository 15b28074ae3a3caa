"use strict";
// Everything from the input reaches the page as a text node, never as markup.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
const list = byId("accesses");
const entries = [];
const groups = [];
// The rows that the filter leaves, in the order of the list.
let shown = [];
let chosen = null;
// The user's own last choice, which comes back when the filter stops hiding it.
let wanted = null;
// For each kind of count, the value that the list is narrowed to.
const narrowed = new Map();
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
// Prose marks code with backticks.
const prose = (text) => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

function showFile(file) {
  if (source.file === file) return;
  const lines = report.files[file].lines.map((text, index) => html("div", {}, number(index + 1), text));
  for (const entry of entries.filter((entry) => entry.file === file).reverse()) {
    const line = lines[entry.access.line - 1];
    line?.classList.add("access");
    if (line) line.onclick = () => visit(entry, false);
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
  pane.scrollLeft = 0;
  pane.scrollTop += row.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight * 0.6;
}

// One node a line, with its operands indented below it, so that even a large tree is narrow. An access's pointer comes
// before its other operands.
function drawTree(nodes, entry) {
  const [letter, height, step, indent] = [7.6, 22, 26, 20];
  const parts = [];
  let [row, width] = [0, 0];
  const draw = (node, depth) => {
    const [x, y] = [2 + depth * indent, 2 + row++ * step];
    const label = node.label.length > 44 ? node.label.slice(0, 43) + "…" : node.label;
    const facts = [node.type, node.divergent ? "divergent" : "uniform", node.elided && "…"].filter(Boolean).join(" ");
    const box = (label.length + 1 + facts.length * 0.88) * letter + 14;
    width = Math.max(width, x + box + 2);
    const styles = [node.matched && "matched", node.divergent && "divergent", node.line && "linked"];
    const group = svg("g", { class: styles.filter(Boolean).join(" ") },
      svg("title", {}, node.label + (node.line ? `, line ${node.line}` : "")),
      svg("rect", { x, y, width: box, height, rx: 5 }),
      svg("text", { x: x + 7, y: y + 15 }, label + " ", svg("tspan", { class: "facts" }, facts)));
    if (node.line) {
      fill(group, { tabindex: 0, role: "link" }, []);
      group.onclick = () => follow(node, entry);
      group.onkeydown = (event) => void (event.key === "Enter" && follow(node, entry));
    }
    parts.push(group);
    const operands = node.operands.map((index) => nodes[index]);
    if (depth === 0 && node.label.startsWith("store")) operands.reverse();
    for (const operand of operands) {
      parts.push(svg("path", { d: `M${x + indent / 2} ${y + height}V${2 + row * step + height / 2}h${indent / 2}` }));
      draw(operand, depth + 1);
    }
  };
  draw(nodes[0], 0);
  const size = { width, height: row * step };
  return html("div", { class: "drawing" }, svg("svg", { ...size, role: "group", "aria-label": "Expression tree" }, parts));
}

// Opens the access that a node stands for, or else shows the node's line.
function follow(node, entry) {
  const other = entry.group.entries.find((other) => other.access.line === node.line);
  if (other && node.line !== entry.access.line) return visit(other);
  for (const row of source.marked) row.classList.remove("shown");
  mark(node.line, "shown", true);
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
    html("td", {}, prose(reason)));
}

const section = (title, texts) =>
  texts.length ? [html("h3", {}, title), html("ul", {}, texts.map((text) => html("li", {}, prose(text))))] : [];

function describePiece(piece, entry) {
  const rows = piece.losers.map((loser) => patternRow(loser.pattern, "lost", loser.reason));
  const others = piece.excluded.reduce((sum, group) => sum + group.count, 0);
  return html("div", {},
    html("h2", {}, piece.instruction ?? `${piece.family} access`),
    piece.mir && html("pre", {}, piece.mir),
    piece.reason && html("p", {}, prose(piece.reason)),
    piece.unfolded && html("p", {}, `The offset is not folded whole: ${piece.unfolded}.`),
    html("h3", {}, piece.pattern === null ? "Expression" : "Expression, with what the instruction covers in green"),
    drawTree(piece.tree, entry),
    piece.pattern !== null && [
      html("h3", {}, "Patterns, in rank order"),
      html("table", {}, rows, patternRow(piece.pattern, "won", piece.address ?? "")),
    ],
    others && html("details", {},
      html("summary", {}, `${others} more patterns rank higher, for other kinds of access`),
      html("ul", {}, piece.excluded.map((group) => html("li", {}, `${group.count}: ${group.reason}`)))));
}

// Shows an access in every pane.
function choose(entry, scroll = true) {
  const { access, group } = entry;
  chosen?.row.setAttribute("aria-selected", false);
  chosen = entry;
  entry.row.setAttribute("aria-selected", true);
  entry.row.scrollIntoView({ block: "nearest" });
  list.setAttribute("aria-activedescendant", entry.row.id);

  showFile(entry.file);
  for (const row of source.marked.splice(0)) row.classList.remove("chosen", "used", "shown");
  for (const node of access.pieces.flatMap((piece) => piece.tree)) if (node.matched) mark(node.line, "used");
  mark(access.line, "chosen", scroll);

  const inIr = `${report.files[entry.file].name}:${access.line}`;
  const loops = access.loop_depth ? `, at loop depth ${access.loop_depth}` : "";
  byId("detail").replaceChildren(html("div", {},
    html("h2", {}, access.original ?? inIr, access.summary && `: ${access.summary}`),
    html("p", {}, faint(`${access.original ? inIr + " " : ""}in ${group.name}, for ${group.processor}${loops}`)),
    access.reason && html("p", { id: "reason" }, html("b", { class: "vaddr" }, "Vector address: "), prose(access.reason.text)),
    section("What would do better", access.hints),
    html("pre", {}, access.source),
    section("The address optimiser", access.optimiser),
    section("Before matching", access.notes),
    access.pieces.map((piece) => describePiece(piece, entry))));
  byId("detail").scrollTop = 0;
}

// The user's choice of an access, which the filter gives way to and the browser's history keeps.
function visit(entry, scroll = true) {
  if (entry !== chosen) history.pushState(null, "", entry.link);
  wanted = entry;
  if (entry.row.hidden) clearFilter();
  choose(entry, scroll);
}

function addAccess(access, group, links) {
  const modes = access.pieces.map((piece) => piece.mode ?? piece.family);
  const mode = modes.includes("vaddr") ? "vaddr" : modes[0] ?? "removed";
  const names = [...new Set(access.pieces.map((piece) => piece.instruction).filter(Boolean))].join(", ");
  const place = access.original?.replace(/:\d+$/, "");
  const what = [place && baseName(place), access.summary].filter(Boolean).join(" ");
  const row = html("div", { id: "access-" + entries.length, role: "option", "aria-selected": false },
    number(access.line), html("span", { class: "mode " + mode }, mode), what && what + "  ",
    access.loop_depth && faint(`depth ${access.loop_depth}  `), faint(`${names}  ${access.source}`));
  // A link names a file and a line, so that it holds for any page that has the access.
  const file = report.files[group.file].name;
  const stem = `#${encodeURIComponent(file).replaceAll("%2F", "/")}:${access.line}`;
  links.set(stem, (links.get(stem) ?? 0) + 1);
  const words = [file, group.name, group.symbol, place, mode, row.textContent, access.reason?.code, access.reason?.text];
  const entry = {
    file: group.file, group, access, row,
    link: links.get(stem) > 1 ? `${stem}.${links.get(stem)}` : stem,
    words: words.join(" ").toLowerCase(),
    values: { mode, reason: access.reason?.code, place: mode === "vaddr" ? place : undefined },
    // A vector address costs more with each loop around it.
    waste: mode === "vaddr" ? 1 + access.loop_depth : 0,
  };
  row.onclick = () => visit(entry);
  entries.push(entry);
  group.entries.push(entry);
}

function readReport() {
  const links = new Map();
  report.files.forEach(({ name: path, functions }, file) => {
    for (const { name: symbol, demangled, processor, error, accesses } of functions) {
      if (!accesses.length && !error) continue;
      const name = demangled ?? "@" + symbol;
      const heading = [html("div", { class: "function", role: "presentation", title: path }, name, faint("  " + baseName(path)))];
      if (error) heading.push(html("div", { class: "lost", role: "presentation", title: error }, error));
      const group = { file, name, symbol, processor, heading, entries: [] };
      groups.push(group);
      for (const access of accesses) addAccess(access, group, links);
      group.worst = group.entries.reduce((worst, entry) => Math.max(worst, entry.waste), 0);
      group.wasteful = group.entries.filter((entry) => entry.waste === group.worst && entry.waste).length;
    }
  });
}

// The groups and their entries in the order of the list.
function ordered() {
  if (byId("order").value === "source") return groups.map((group) => [group, group.entries]);
  const sorted = groups.toSorted((a, b) => b.worst - a.worst || b.wasteful - a.wasteful);
  return sorted.map((group) => [group, group.entries.toSorted((a, b) => b.waste - a.waste)]);
}

function fillList() {
  const rows = document.createDocumentFragment();
  for (const [group, entries] of ordered()) {
    for (const row of [...group.heading, ...entries.map((entry) => entry.row)]) rows.append(row);
  }
  list.replaceChildren(rows);
  filter();
}

// Counts the rows that are shown by mode, by reason, and by the place of those with a vector address.
function showCounts() {
  const lines = ["mode", "reason", "place"].map((kind) => {
    const counts = new Map(narrowed.has(kind) ? [[narrowed.get(kind), 0]] : []);
    for (const { values } of shown) if (values[kind]) counts.set(values[kind], (counts.get(values[kind]) ?? 0) + 1);
    const buttons = [...counts].sort((a, b) => b[1] - a[1]).slice(0, 12).map(([value, count]) => {
      const attributes = { title: value, "aria-pressed": narrowed.has(kind) };
      const button = html("button", attributes, `${baseName(value)} `, html("b", {}, String(count)));
      button.onclick = () => {
        if (!narrowed.delete(kind)) narrowed.set(kind, value);
        filter();
        list.focus();
      };
      return button;
    });
    return buttons.length && html("div", {}, faint(kind), buttons);
  });
  byId("counts").replaceChildren(...lines.filter(Boolean));
}

function filter() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const fits = (entry) =>
    words.every((word) => entry.words.includes(word)) && [...narrowed].every(([kind, value]) => entry.values[kind] === value);
  for (const entry of entries) entry.row.hidden = !fits(entry);
  for (const { heading, entries } of groups) heading[0].hidden = entries.length > 0 && entries.every((entry) => entry.row.hidden);
  shown = ordered().flatMap(([, entries]) => entries).filter((entry) => !entry.row.hidden);
  const count = shown.length === entries.length ? shown.length : `${shown.length} of ${entries.length}`;
  byId("summary").textContent = `${count} ${entries.length === 1 ? "access" : "accesses"}`;
  showCounts();
  const next = [wanted, chosen].find((entry) => entry && !entry.row.hidden) ?? shown[0];
  if (!chosen || !next) return;
  if (next === chosen) return chosen.row.scrollIntoView({ block: "nearest" });
  history.replaceState(null, "", next.link);
  choose(next);
}

function clearFilter() {
  byId("filter").value = "";
  narrowed.clear();
  filter();
}

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = event.target === byId("filter");
  const arrows = typing || event.target === list || event.target === document.body;
  const steps = { ...(arrows && { ArrowDown: 1, ArrowUp: -1 }), ...(!typing && { j: 1, k: -1 }) };
  if (event.target === list) Object.assign(steps, { Home: -Infinity, End: Infinity, PageDown: 10, PageUp: -10 });
  if (event.key in steps) {
    const next = shown[Math.max(0, Math.min(shown.length - 1, shown.indexOf(chosen) + steps[event.key]))];
    if (next) visit(next);
  } else if (event.key === "/" && !typing) {
    byId("filter").focus();
  } else if (event.key === "Escape") {
    wanted = chosen;
    clearFilter();
    list.focus();
  } else if (event.key === "Enter" && typing) {
    wanted = chosen;
    list.focus();
  } else {
    return;
  }
  event.preventDefault();
};

function followLink() {
  const linked = entries.find((entry) => entry.link === location.hash);
  const entry = linked ?? chosen ?? shown[0];
  const isLost = !linked && location.hash.length > 1;
  const message = html("p", { class: "message", role: "alert" }, `This page has no access ${location.hash}.`);
  if (!entry) {
    if (report.files.length) showFile(0);
    return byId("detail").replaceChildren(html("p", {}, "There are no memory accesses to show."));
  }
  wanted = linked ?? wanted;
  if (entry.row.hidden) clearFilter();
  history.replaceState(null, "", entry.link);
  choose(entry);
  if (isLost) byId("detail").prepend(message);
}

function describeSettings() {
  const kinds = new Set(report.files.map((file) => (file.prepared ? "IR as llc's selector gets it" : "a front end's IR")));
  return [`-${report.level}${report.assume_32bit_offsets ? " --assume-32bit-offsets" : ""}`, ...kinds].join(", ");
}

byId("filter").oninput = filter;
byId("order").onchange = fillList;
window.onhashchange = followLink;
document.title = byId("title").textContent = "isel-dump: " + report.files.map((file) => file.name).join(", ");
byId("settings").textContent = describeSettings();
readReport();
fillList();
followLink();
