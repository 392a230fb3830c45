// The list of segments. Only the rows in sight are built, so that thousands stay quick.

const PAGE = 50;
const data = JSON.parse($("data").textContent);
const column = index => data.columns[index];
const state = { view: null, before: null, after: null, gains: [], filter: null, order: "id", descending: false, shown: [] };

function showView(index, wanted) {
  const view = (state.view = data.views[($("view").value = index)]);
  $("comparison").replaceChildren(...view.comparisons.map(({ name }, value) => html("option", { value }, name)));
  $("comparison").parentNode.hidden = $("gains").hidden = !view.comparisons.length;
  showComparison(Math.max(0, view.comparisons.findIndex(({ name }) => name === wanted)));
}

function showComparison(index) {
  const { systems, comparisons, direction } = state.view;
  const comparison = comparisons[($("comparison").value = index)];
  const [before, after] = [systems[comparison?.before], systems[comparison?.after ?? 0]];
  const gain = (score, n) => Math.round(10 * direction * (score - column(before.scores)[n])) / 10;
  const gains = before ? column(after.scores).map(gain) : [];
  Object.assign(state, { before, after, gains, filter: null, order: before ? "gain" : "id", descending: !!before });
  if (before) showGains();
  showList();
}

function showGains() {
  const choose = filter => (Object.assign(state, { filter }), showList());
  const cell = (filter, sign) =>
    html("td", { class: "number" }, html("a", { class: tone(sign), href: "#search", action: () => (choose(filter), false) },
      state.gains.filter(filter).length));
  const row = (name, beyond) =>
    html("tr", {}, html("td", {}, name), cell(gain => gain > beyond, 1), cell(gain => gain < -beyond, -1));
  $("histogram").replaceChildren(drawHistogram(state.gains, choose));
  $("tally").replaceChildren(
    html("tr", {}, html("th", {}, "Segments"), ["helped", "hurt"].map(name => html("th", { class: "number" }, name))),
    row("at all", 0), row("by over 20 points", 20), row("by over 50 points", 50),
    html("tr", {}, html("td", {}, "same score"), filled(cell(gain => gain === 0, 0), { colspan: 2 }, [])));
}

function showList() {
  const { view, before, after, gains, filter } = state;
  const ids = column(view.ids);
  const stages = [before, after].flatMap(system => system?.stages ?? []).map(stage => stage.text);
  const searched = [...new Set([view.ids, view.reference ?? view.ids, after.text, ...stages])].map(column);
  const query = $("search").value.trim().toLowerCase().normalize();
  const keys = { before: before && column(before.scores), after: column(after.scores), gain: before && gains };
  const key = keys[state.order] ?? ids.map((_, n) => n);
  state.shown = [...ids.keys()]
    .filter(n => (!filter || filter(gains[n])) && (!query || searched.some(texts => texts[n].toLowerCase().includes(query))))
    .sort((m, n) => (key[m] - key[n]) * (state.descending ? -1 : 1));

  const heading = (order, name, kind = "number") => {
    const action = () => (Object.assign(state, { order, descending: state.order === order && !state.descending }), showList());
    const sort = state.order !== order ? "none" : state.descending ? "descending" : "ascending";
    return html("th", { class: kind, "aria-sort": sort, action }, name);
  };
  const compared = view.comparisons[$("comparison").value];
  $("list").tHead.replaceChildren(html("tr", {}, heading("id", "id", "id"),
    html("th", {}, before ? [html("del", {}, before.name), " ", html("ins", {}, compared.variant ? after.name : "after it")] : "text"),
    before && heading("before", "before"), view.metric && heading("after", before ? "after" : view.metric),
    before && heading("gain", "gain")));
  $("count").replaceChildren(`${state.shown.length.toLocaleString("en")} of ${ids.length.toLocaleString("en")} segments `);
  if (view.shortened) $("count").append("(the run's first; its files hold the rest)");
  if (filter) $("count").append(html("button", { action: () => ((state.filter = null), showList()) }, "Show all"));
  $("list").tBodies[0].replaceChildren();
  showMore();
}

function showMore() {
  const body = $("list").tBodies[0];
  const done = body.querySelectorAll("tr:not(.detail)").length;
  body.append(...state.shown.slice(done, done + (done ? 4 * PAGE : PAGE)).map(segmentRow));
  $("more").hidden = body.querySelectorAll("tr:not(.detail)").length === state.shown.length;
}

function segmentRow(n) {
  const { view, before, after, gains } = state;
  const [text, clip] = [column(after.text)[n], column(view.clips)[n]];
  const score = system => html("td", { class: "number" }, column(system.scores)[n].toFixed(1));
  const toggle = () => {
    if (String(getSelection())) return;
    if (row.classList.toggle("chosen")) row.after(segmentDetail(n, row.cells.length));
    else row.nextSibling.remove();
  };
  const row = html("tr", { action: toggle },
    html("td", { class: "faint" }, clip && playButton(...clip), column(view.ids)[n]),
    html("td", { dir: "auto" }, before ? differences(column(before.text)[n], text) : text),
    before && score(before), view.metric && score(after),
    before && html("td", { class: `number ${tone(gains[n])}` }, signed(gains[n], 1)));
  return row;
}

/** A segment at every step. Each is marked against the same step of the other system, or else the step before it. */
function segmentDetail(n, colspan) {
  const { view, before, after } = state;
  const entry = (name, ...content) => [html("dt", {}, name), html("dd", { dir: "auto" }, content)];
  const steps = (system, other) => system.stages.map((stage, index) => {
    const [text, previous] = [column(stage.text)[n], system.stages[index - 1]];
    const rival = other?.stages.find(({ name }) => name === stage.name) ?? (!stage.translated && previous);
    const network = column(stage.networks)?.[n];
    return entry(stage.name, rival ? differences(column(rival.text)[n], text) : text,
      column(stage.others)?.[n]?.map((rest, rank) => html("div", { class: "faint" }, `${rank + 2}. `, differences(text, rest))),
      network?.length > 0 && drawNetwork(network));
  });
  const apart = before && view.comparisons[$("comparison").value].variant;
  const reference = column(view.reference)?.[n];
  const marked = /^[wc]er$/.test(view.metric) && differences(reference.toLowerCase(), column(after.text)[n].toLowerCase());
  return html("tr", { class: "detail" }, html("td", { colspan },
    apart && [html("h3", {}, before.name), html("dl", {}, steps(before)), html("h3", {}, after.name)],
    html("dl", {}, steps(after, apart ? before : null)),
    view.metric && html("dl", {}, entry("reference", reference), marked && entry("against it", marked))));
}

function playButton(recording, start, end) {
  const player = $("player");
  const action = event => {
    event.stopPropagation();
    const playing = document.querySelector(".play[aria-pressed=true]");
    playing?.setAttribute("aria-pressed", false);
    if (playing === button) return player.pause();
    button.setAttribute("aria-pressed", true);
    if (player.recording !== recording) {
      Object.assign(player, { recording, src: document.querySelectorAll(".recording")[recording].textContent });
    }
    player.onended = () => (player.pause(), button.setAttribute("aria-pressed", false));
    player.ontimeupdate = () => end !== null && player.currentTime >= end && player.onended();
    player.onerror = () => (player.onended(), Object.assign(button, { disabled: true, title: "The recording is not here" }));
    player.onloadedmetadata = () => ((player.currentTime = start ?? 0), player.play().catch(() => {}));
    if (player.readyState) player.onloadedmetadata();
  };
  const button = html("button", { class: "play", "aria-label": "Play", "aria-pressed": false }, "▶");
  return Object.assign(button, { onclick: action });
}
