// Strings among the children become text nodes, so nothing in the report is ever read as markup.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const faint = (text) => element("span", { class: "faint" }, text);
const byId = (id) => document.getElementById(id);
const grouped = (count) => count.toLocaleString("en-US");
const shortened = (text, most) => (text.length > most ? `…${text.slice(1 - most)}` : text);

// Three digits; JSON gives null for what is not finite.
function rounded(x) {
  if (x === null) return "∞";
  const size = Math.abs(x);
  return size === 0 || (size >= 0.001 && size < 1e5) ? String(Number(x.toPrecision(3))) : x.toExponential(1);
}
