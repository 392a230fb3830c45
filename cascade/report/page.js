// The table of scores, and the choices that tie the page's parts together.

function showTable() {
  const steps = [...new Set(data.rows.flatMap(row => Object.keys(row.scores)))];
  const [sets, compared] = [data.rows[0].set !== "", data.rows.length > 1];
  const number = (kind, ...content) => html("td", { class: `number ${kind}` }, content);
  const cells = score => {
    if (!score) return [number("first"), compared && [number(""), number("")]];
    const { interval, difference, p_value: p, direction } = score;
    const margin = interval && html("small", { title: "Half of the 95% interval" }, ` ±${((interval[1] - interval[0]) / 2).toFixed(1)}`);
    const sure = p !== null && p < 0.05;
    return [number("first", score.score.toFixed(2), margin), compared && [
      number(sure ? `sure ${tone(difference * direction)}` : "faint", difference !== null && signed(difference, 2)),
      number("faint", p !== null && (p < 0.001 ? "<0.001" : p.toFixed(3)))]];
  };
  const heading = (name, kind = "") => html("th", { class: `number ${kind}` }, name);
  $("scores").hidden = !steps.length;
  $("table").append(html("table", {},
    html("tr", {}, sets && html("th", {}, "set"), html("th", {}, compared ? "variant" : "recipe"),
      steps.map(step => [heading(step, "first"), compared && [heading("Δ"), heading("p")]]), heading("time", "first")),
    data.rows.map((row, index) => html("tr", { action: () => chooseRow(index, true) },
      sets && html("td", {}, row.set), html("td", {}, row.variant),
      steps.map(step => cells(row.scores[step])), number("first", duration(row.seconds))))));

  const counted = score => Object.entries(score)
    .filter(([name, value]) => typeof value === "number" && !["score", "direction"].includes(name))
    .map(([name, value]) => `${name.replaceAll("_", " ")} ${+value.toFixed(2)}, `).join("");
  const notes = data.rows.flatMap(row =>
    Object.entries(row.scores).map(([step, score]) => `${step}: ${compared ? "" : counted(score)}${score.signature}`));
  if (compared) notes.unshift("Differences from the baseline with p below 0.05 are in bold. Choose a row to see its steps and segments.");
  $("signatures").append(...[...new Set(notes)].map(note => html("div", {}, note)));
}

function showLosses() {
  const most = Math.max(0.001, ...data.losses.map(loss => loss.cost));
  $("losses").hidden = !data.losses.length;
  $("causes").append(...data.losses.flatMap(({ set, step, cause, cost }) => [
    html("span", {}, cause, html("small", {}, ` ${set} ${step}`)),
    html("span", { class: "number" }, cost.toFixed(2)),
    html("span", { class: "bar", style: `width: ${(100 * Math.max(0, cost)) / most}%` })]));
}

function chooseRow(index, follow) {
  const row = data.rows[index];
  [...$("table").firstChild.rows].forEach((line, n) => line.classList.toggle("chosen", n === index + 1 && data.rows.length > 1));
  $("graphed").textContent = data.rows.length > 1 ? row.variant : "";
  $("graph").replaceChildren(drawGraph(row.graph, data.rows.find(other => other.set === row.set).graph));
  const fitting = data.views.filter(view => view.set === row.set && view.systems.some(({ name }) => name === row.variant));
  const view = fitting.includes(state.view) ? state.view : fitting.at(-1);
  if (follow && view) showView(data.views.indexOf(view), row.variant);
}

showTable();
showLosses();
$("segments").hidden = !data.views.length;
$("view").append(...data.views.map(({ set, step }, value) => html("option", { value }, set ? `${set}: ${step}` : step)));
$("view").parentNode.hidden = data.views.length < 2;
$("view").onchange = () => showView($("view").value, $("comparison").selectedOptions[0]?.text);
$("comparison").onchange = () => {
  const name = $("comparison").selectedOptions[0].text;
  const index = data.rows.findIndex(row => row.set === state.view.set && row.variant === name);
  if (index >= 0) chooseRow(index, false);
  showComparison($("comparison").value);
};
$("search").oninput = showList;
$("more").onclick = showMore;
chooseRow(data.rows[1]?.set === data.rows[0].set ? 1 : 0, true);
if (!state.view && data.views.length) showView(0);
