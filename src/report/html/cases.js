// The table draws only the rows in view, so it stays quick however many cases there are.
const ROW_HEIGHT = 28;
const report = JSON.parse(byId("data").textContent);
const tests = report.cases;
const [table, rows, detail, search] = ["table", "rows", "detail", "search"].map(byId);

const tone = (test) => (test.fails ? "bad" : { pass: "good", expected_mismatch: "warn" }[test.status] ?? "faint");
const urgency = (test) => ["bad", "warn", "good", "faint"].indexOf(tone(test));
// A difference of shape, or a misplaced NaN, has no ratio.
const hasRatio = (test) =>
  test.mismatches.length ? test.error_ratio === null || test.error_ratio > 1 : test.compared.forward;
const ratio = (test) => (hasRatio(test) ? test.error_ratio ?? Number.MAX_VALUE : -1);
const ORDERS = {
  Status: (a, b) => urgency(a) - urgency(b),
  Case: (a, b) => (a.name > b.name) - (a.name < b.name),
  "Error ÷ limit": (a, b) => ratio(b) - ratio(a),
};
const view = { order: "Status", status: null, shown: [], chosen: null };
for (const test of tests) test.searched = [test.name, test.target, test.message].join("\n").toLowerCase();

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const fits = (test) => (view.status ?? test.status) === test.status && words.every((word) => test.searched.includes(word));
  view.shown = tests.filter(fits).sort(ORDERS[view.order]);
  byId("count").textContent = `${grouped(view.shown.length)} of ${grouped(tests.length)} shown`;
  table.setAttribute("aria-rowcount", view.shown.length + 1);
  table.scrollTop = 0;
  drawControls();
  if (!view.shown.includes(view.chosen)) choose(view.shown[0]);
  drawRows();
}

function drawControls() {
  for (const button of byId("statuses").children) button.ariaPressed = button.value === view.status;
  for (const cell of byId("head").children) cell.ariaSort = cell.textContent === view.order ? "other" : null;
}

function drawRows() {
  const first = Math.max(0, Math.floor(table.scrollTop / ROW_HEIGHT) - 5);
  const inView = view.shown.slice(first, first + Math.ceil(innerHeight / ROW_HEIGHT) + 10);
  Object.assign(rows.style, { height: `${view.shown.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` });
  rows.replaceChildren(...inView.map((test, i) => {
    const cell = (attributes, text) => element("div", { role: "gridcell", ...attributes }, text);
    const row = element(
      "div",
      { class: "row", role: "row", "aria-rowindex": first + i + 2, "aria-selected": test === view.chosen },
      cell({ class: tone(test) }, test.status),
      cell({ title: test.name }, test.name),
      cell({ class: "faint" }, hasRatio(test) && rounded(test.error_ratio)),
    );
    row.onclick = () => visit(test);
    return row;
  }));
}

// Chooses a case as the user does: the address then leads back to it.
function visit(test) {
  const top = view.shown.indexOf(test) * ROW_HEIGHT;
  table.scrollTop = Math.min(top, Math.max(table.scrollTop, top + 2 * ROW_HEIGHT - table.clientHeight));
  history.replaceState(null, "", `#${encodeURIComponent(test.name)}`);
  choose(test);
  drawRows();
}

function choose(test) {
  view.chosen = test;
  detail.replaceChildren();
  detail.scrollTop = 0;
  if (!test) return detail.append(faint("No case fits the filter."));
  // Less the padding, and a scroll bar that may come.
  const width = detail.clientWidth - 56;
  const facts = Object.entries({ "First divergence": test.first_divergence, Cause: test.cause }).filter((fact) => fact[1]);
  const aspects = ["forward", "backward", "state"].filter((aspect) => test.compared[aspect]);
  const milliseconds = (side) => `${side} ${rounded(1000 * test.seconds[side])} ms`;
  const remarks = `Compared: ${aspects.join(", ")}. Time: ${["subject", "reference"].map(milliseconds).join(", ")}.`;
  const heading = element("h2", {}, element("span", { class: tone(test) }, test.status), " ", test.name);
  // Its first two lines are the heading again.
  const message = test.message.replace(/^.*\n {2}--> .*\n?/, "").replace(/^ {2}/gm, "");
  filled(detail, {}, [
    element("div", {}, heading, element("p", { class: "faint" }, `${test.file}:${test.line}`)),
    facts.length && element("dl", {}, facts.flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)])),
    layerCharts(test, width),
    (test.heat_maps ?? []).slice(0, 1).map((map) => heatMaps(map, width)),
    message && element("pre", {}, test.target ? message : test.message),
    (test.heat_maps ?? []).slice(1).map((map) => heatMaps(map, width)),
    test.fails && !test.heat_maps && test.mismatches.some((found) => found.against === "reference" && found.count) &&
      element("p", { class: "faint" }, "This report has no heat maps for this case. A report of it alone may."),
    aspects.length && element("p", { class: "faint" }, remarks),
  ]);
}

function followAddress() {
  const test = tests.find((test) => `#${encodeURIComponent(test.name).replaceAll("'", "%27")}` === location.hash.replaceAll("'", "%27"));
  if (!test) return;
  if (!view.shown.includes(test)) {
    [search.value, view.status] = ["", null];
    filter();
  }
  visit(test);
}

function drawHeader() {
  document.title = byId("title").textContent = `${report.subject} against ${report.reference}`;
  const failed = tests.filter((test) => test.fails).length;
  const missing = report.missing ?? [];
  // A known difference may excuse an error that came before any result.
  const hasResults = ({ mismatches, compared }) => mismatches.length || compared.forward || compared.backward || compared.state;
  const compared = tests.some((test) => test.status === "pass" || (test.status === "expected_mismatch" && hasResults(test)));
  const facts = {
    Subject: report.subject_versions,
    Reference: report.reference_versions,
    "Offered by the subject, but never compared": report.not_compared,
  };
  const stated = Object.entries(facts).filter(([, names]) => names?.length);
  byId("sides").textContent = stated.map(([label, names]) => `${label}: ${names.join(", ")}.`).join(" ");
  const total = `${grouped(tests.length)} ${tests.length === 1 ? "case" : "cases"}`;
  const outcome = failed ? `${grouped(failed)} of ${total} failed` : `${total}, ${compared ? "none failed" : "nothing compared"}`;
  filled(byId("outcome"), { class: failed || missing.length || !compared ? "bad" : "good" }, [outcome]);
  byId("missing").hidden = !missing.length;
  byId("missing").textContent =
    `Incomplete: no result for ${grouped(missing.length)} more, such as ${missing.slice(0, 3).join(", ")}.`;

  const byStatus = new Map();
  for (const test of [...tests].sort(ORDERS.Status)) {
    if (!byStatus.has(test.status)) byStatus.set(test.status, []);
    byStatus.get(test.status).push(test);
  }
  for (const [status, those] of byStatus) {
    const button = element("button", { value: status }, element("span", { class: tone(those[0]) }, status), ` ${grouped(those.length)}`);
    button.onclick = () => {
      view.status = view.status === status ? null : status;
      filter();
    };
    byId("statuses").append(button);
  }
  table.style.setProperty("--status-width", `${Math.max(7, ...[...byStatus.keys()].map((status) => status.length + 1))}ch`);
  for (const order of Object.keys(ORDERS)) {
    const button = element("button", { title: "Sort" }, order);
    button.onclick = () => {
      view.order = order;
      filter();
    };
    byId("head").append(element("div", { role: "columnheader" }, button));
  }
}

search.oninput = filter;
table.onscroll = drawRows;
table.onkeydown = search.onkeydown = (event) => {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const next = view.shown[view.shown.indexOf(view.chosen) + move];
  if (move) event.preventDefault();
  if (next) visit(next);
};
onhashchange = followAddress;
onresize = () => {
  choose(view.chosen);
  drawRows();
};
drawHeader();
filter();
followAddress();
