// Colours are translucent, so that zero is the panel's colour in light and in dark.
const [NEGATIVE, POSITIVE, NOT_FINITE] = ["47 127 230", "236 104 32", "rgb(200 40 220)"];
const PLANE_GAP = 3;
// A vector with more cells goes on in the next line.
const LINE = 64;

function heatMaps(map, width) {
  const cells = map.cells.split(";").slice(0, -1).map((cell) => cell.replaceAll("inf", "Infinity").split(" ").map(Number));
  const largest = (...fields) =>
    cells.flatMap((cell) => fields.map((field) => Math.abs(cell[field]))).filter(Number.isFinite)
      .reduce((a, b) => Math.max(a, b), 0);
  const wraps = map.grid[2] === cells.length && cells.length > LINE;
  const grid = wraps ? [1, Math.ceil(cells.length / LINE), LINE] : map.grid;
  const layout = heatLayout(grid, Math.floor((width - 28) / 3));
  const readout = element("p", { class: "readout code" });
  const describe = ([position, subject, reference, difference]) => {
    const index = unravelled(position, map.shape).join(", ");
    readout.textContent = `[${index}]: subject ${subject}, reference ${reference}, difference ${rounded(difference)}`;
  };
  const distance = (cell) => (Number.isNaN(cell[3]) ? Infinity : Math.abs(cell[3]));
  const worst = cells.reduce((a, b) => (distance(b) > distance(a) ? b : a));
  describe(worst);

  const figure = (caption, field, reach) => {
    const canvas = heatCanvas(cells.map((cell) => cell[field]), reach, layout);
    canvas.setAttribute("aria-label", `${map.what}: ${caption}`);
    canvas.onpointermove = (event) => {
      const under = (place) =>
        event.offsetX >= place.x && event.offsetX < place.x + layout.cellWidth &&
        event.offsetY >= place.y && event.offsetY < place.y + layout.cellHeight;
      describe(cells[layout.places.findIndex(under)] ?? worst);
    };
    canvas.onpointerleave = () => describe(worst);
    const ramp = element("i", {});
    ramp.style.background = `linear-gradient(to right, rgb(${NEGATIVE}), var(--panel), rgb(${POSITIVE}))`;
    const scale = element("div", { class: "scale" }, rounded(-reach), ramp, rounded(reach));
    return element("figure", {}, element("figcaption", {}, caption), canvas, scale);
  };
  const shared = largest(1, 2);
  const remarks = [
    ` ${map.dtype}[${map.shape.join(", ")}]`,
    wraps && "wrapped into lines",
    map.dtype.startsWith("c") && "by modulus",
    cells.length < map.shape.reduce((a, b) => a * b, 1) && "each cell is the element of its block that differs most",
    cells.some((cell) => !cell.every(Number.isFinite)) && "purple is NaN or infinite",
  ];
  const figures = [figure("subject", 1, shared), figure("reference", 2, shared), figure("difference", 3, largest(3))];
  const heading = element("h3", {}, map.what, faint(remarks.filter(Boolean).join(" · ")));
  return element("div", { class: "heat" }, heading, element("div", { class: "maps" }, figures), readout);
}

// Planes are tiled in reading order, as many across as makes the cells largest.
function heatLayout([planes, rows, columns], width) {
  const [tallest, largestCell] = [180, 28];
  const fit = (across) => {
    const down = Math.ceil(planes / across);
    const gap = Math.min(PLANE_GAP, width / across / 4, tallest / down / 4);
    const cellWidth = Math.min(largestCell, (width - gap * (across - 1)) / (across * columns));
    const highest = (tallest - gap * (down - 1)) / (down * rows);
    return { across, down, gap, cellWidth, cellHeight: Math.min(highest, Math.max(cellWidth, 16 / rows)), highest };
  };
  const side = (tiling) => Math.min(tiling.cellWidth, tiling.highest);
  const tilings = Array.from({ length: planes }, (_, i) => fit(i + 1));
  const { across, down, gap, cellWidth, cellHeight } = tilings.reduce((a, b) => (side(b) >= side(a) ? b : a));
  const places = Array.from({ length: planes * rows * columns }, (_, i) => {
    const [plane, row, column] = unravelled(i, [planes, rows, columns]);
    return {
      x: (plane % across) * (columns * cellWidth + gap) + column * cellWidth,
      y: Math.floor(plane / across) * (rows * cellHeight + gap) + row * cellHeight,
    };
  });
  return { places, cellWidth, cellHeight, width, height: Math.ceil(down * (rows * cellHeight + gap) - gap) };
}

function heatCanvas(values, reach, { places, cellWidth, cellHeight, width, height }) {
  const pixels = (length) => Math.round(length * devicePixelRatio);
  const canvas = element("canvas", { width: pixels(width), height: pixels(height), role: "img" });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = canvas.getContext("2d");
  // The largest come last, so that they show where cells are narrower than a pixel.
  const strength = (i) => (Number.isFinite(values[i]) ? Math.abs(values[i]) / (reach || 1) : 2);
  for (const i of [...values.keys()].sort((a, b) => strength(a) - strength(b))) {
    const [x, y] = [pixels(places[i].x), pixels(places[i].y)];
    const box = [x, y, pixels(places[i].x + cellWidth) - x || 1, pixels(places[i].y + cellHeight) - y || 1];
    const colour = `rgb(${values[i] < 0 ? NEGATIVE : POSITIVE} / ${(strength(i) ** 0.7).toFixed(3)})`;
    pen.clearRect(...box);
    for (pen.fillStyle of ["rgb(128 136 150 / 0.12)", strength(i) > 1 ? NOT_FINITE : colour]) pen.fillRect(...box);
  }
  return canvas;
}

function unravelled(position, sizes) {
  const index = [];
  for (const size of [...sizes].reverse()) {
    index.unshift(position % size);
    position = Math.floor(position / size);
  }
  return index;
}
