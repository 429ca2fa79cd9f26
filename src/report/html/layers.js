// The error of each layer as a multiple of its limit, on a logarithmic scale.
function layerCharts(test, width) {
  const names = new Set(test.layers.map((layer) => layer.name));
  const isRepeat = ({ name }) => name.endsWith(":in") && names.has(name.slice(0, -3));
  const forward = test.layers.filter((layer) => !layer.name.endsWith(":grad") && !isRepeat(layer));
  const gradients = test.layers.filter((layer) => layer.name.endsWith(":grad"));
  const outgoing = gradients.filter((layer) => layer.name.endsWith(":in:grad"));
  // After a wrong forward pass every gradient differs, which tells nothing.
  const backward = forward.some(isOver) ? [] : outgoing.length ? outgoing : gradients;
  const positions = (test.positions ?? []).map((it) => ({ ...it, name: `position ${it.position}` }));
  return [
    positions.length > 1 && layerChart(test, positions, "Error along the sequence", width, "by position"),
    forward.length && layerChart(test, forward, "Error of each layer", width),
    backward.length && layerChart(test, backward, "Error of each layer's gradient", width),
  ];
}

const isOver = (layer) => layer.error_ratio === null || layer.error_ratio > 1;

function layerChart(test, layers, title, width, order = "in the order of execution") {
  const [left, top, height] = [46, 18, 120];
  const powers = layers.filter((layer) => layer.error_ratio > 0).map((layer) => Math.log10(layer.error_ratio));
  const high = Math.ceil(powers.reduce((a, b) => Math.max(a, b), 1));
  const low = Math.max(-10, Math.floor(powers.reduce((a, b) => Math.min(a, b), -1.5)));
  const y = (power) => top + (height * (high - Math.min(high, Math.max(low, power)))) / (high - low);
  const step = Math.min(36, (width - left) / layers.length);
  const right = Math.max(left + step * layers.length, left + 160);
  const callOf = (layer) => layer.name.replace(/(:in)?:grad$/, "");
  const hasLabels = step >= 11;
  const longest = layers.reduce((most, layer) => Math.max(most, Math.min(callOf(layer).length, 24)), 0);
  const chart = shape("svg", { width, height: top + height + (hasLabels ? 14 + 5.2 * longest : 8), role: "img" });
  chart.setAttribute("aria-label", title);
  const text = (attributes, words) => shape("text", { "text-anchor": "end", class: "faint", ...attributes }, words);

  const every = Math.ceil((high - low) / 6);
  for (let power = Math.ceil(low / every) * every; power <= high; power += every) {
    const label = power === 0 ? "limit" : Math.abs(power) < 4 ? `${Number(`1e${power}`)}×` : `1e${power}×`;
    chart.append(shape("line", { x1: left, x2: right, y1: y(power), y2: y(power) }));
    chart.append(text({ x: left - 6, y: y(power) + 4, class: power ? "faint" : "" }, label));
  }

  const inherits = (layer) => isOver(layer) && test.wrong_layers.length && !test.wrong_layers.includes(layer.name);
  const hint = layers.some(inherits) ? "Pale bars only inherit their error." : "";
  const readout = element("p", { class: "readout code" }, hint);
  const first = layers.findIndex((layer) => isOver(layer) && callOf(layer) === test.first_divergence);
  layers.forEach((layer, i) => {
    const x = left + step * i;
    const barTop = Math.min(y(layer.error_ratio === null ? high : Math.log10(layer.error_ratio)), y(low) - 2);
    const tone = `bar ${isOver(layer) ? "bad" : "good"} ${inherits(layer) ? "inherited" : ""}`;
    const bar = { x: x + 0.15 * step, width: Math.max(0.7 * step, 1), y: barTop, height: y(low) - barTop };
    const group = shape("g", {}, shape("rect", { class: "reach", x, width: step, y: top, height }));
    group.append(shape("rect", { class: tone, ...bar }));
    if (hasLabels) {
      const transform = `translate(${x + step / 2 + 3} ${y(low) + 9}) rotate(-55)`;
      group.append(text({ transform, class: i === first ? "bad" : "faint" }, shortened(callOf(layer), 24)));
    }
    group.onpointerenter = () => (readout.textContent = `${layer.name}: ${rounded(layer.error_ratio)}× the limit`);
    chart.append(group);
  });
  chart.onpointerleave = () => (readout.textContent = hint);
  chart.append(shape("line", { class: "limit", x1: left, x2: right, y1: y(0), y2: y(0) }));
  if (first >= 0) {
    const x = left + step * (first + 0.5);
    const isLate = x > width - 130;
    const place = { x: x + (isLate ? 5 : -5), y: top - 6, class: "bad", "text-anchor": isLate ? "end" : "start" };
    chart.append(text(place, isLate ? "first divergence ▼" : "▼ first divergence"));
  }
  const heading = element("h3", {}, title, faint(` against what rounding explains, ${order}`));
  return element("div", { class: "layers" }, heading, chart, readout);
}
