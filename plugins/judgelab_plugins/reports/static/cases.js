// The browser of disagreements. Users' text enters the page only as text nodes.

const AT_ONCE = 5;
const data = JSON.parse(document.getElementById("cases-data").textContent);
const byId = (id) => document.getElementById(id);
const whole = (count) => count.toLocaleString("en");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

function itemColumn(item, sides) {
  const fields = item.fields.map(([name, text]) => {
    const side = ["a", "b"][sides?.indexOf(name)];
    const title = element("h5", "", side ? `${name} (${side})` : name);
    return element("div", "", title, Object.assign(element("p", "text", text), { dir: "auto" }));
  });
  return fields.length ? element("div", "item", ...fields) : null;
}

function entry(who, score, remark) {
  const line = element("p", "entry", element("span", "quiet", who), element("b", "", score));
  return element("li", "", line, remark && element("p", "text", remark));
}

function ratersColumn(labels, consensus) {
  const hasRounds = new Set(labels.map((label) => label[3])).size > 1;
  const entries = labels.map(([rater, score, role, round, note]) => {
    const facts = [rater ?? "anonymous", role === "adjudicator" && role, hasRounds && `round ${round}`];
    return entry(facts.filter(Boolean).join(", "), score, note);
  });
  const title = element("h5", "", "Raters ", element("b", "score", consensus));
  return element("div", "raters", title, element("ul", "", ...entries));
}

function judgeColumn(judge, verdict, judgments) {
  const entries = judgments.map(([order, status, score, expected, reasoning], index) => {
    if (judgments.length === 1 && status === "ok" && expected === null) {
      return reasoning && element("li", "", element("p", "text", reasoning));
    }
    const mean = expected === null ? "" : ` (expected ${expected.toFixed(2)})`;
    const call = order ? `${order[0]} shown first` : `call ${index + 1}`;
    return entry(call, status === "ok" ? score + mean : status, reasoning);
  });
  const title = element("h5", "", `${judge} `, element("b", "score", verdict ?? "no verdict"));
  return element("div", "judge", title, element("ul", "", ...entries));
}

function card([place, criterion, judge, consensus, verdict, judgments]) {
  const item = data.items[place];
  const tags = [data.criteria[criterion], ...item.strata].map((tag) => element("span", "tag", tag));
  const columns = [
    itemColumn(item, data.sides[criterion]),
    ratersColumn(item.labels[criterion], consensus),
    judgeColumn(data.judges[judge], verdict, judgments),
  ];
  return element("article", "card case", element("h4", "", item.id, ...tags), element("div", "columns", ...columns));
}

function chosen(name) {
  const { value } = byId(`filter-${name}`);
  return value === "" ? null : Number(value);
}

function hasWords([place, criterion, , , , judgments], words) {
  const { id, fields, labels } = data.items[place];
  const texts = [id, ...fields.map((field) => field[1]), ...[...labels[criterion], ...judgments].map((row) => row[4])];
  return texts.some((text) => text?.toLowerCase().includes(words));
}

function show(count) {
  const [judge, criterion, stratum] = ["judge", "criterion", "stratum"].map(chosen);
  const words = byId("filter-text").value.trim().toLowerCase();
  const fits = (c, j) => (criterion ?? c) === c && (judge ?? j) === j;
  const held = data.rows.filter((row) => fits(row[1], row[2]));
  const rows = held
    .filter((row) => stratum === null || data.items[row[0]].strata.includes(data.strata[stratum]))
    .filter((row) => !words || hasWords(row, words));
  const total = data.totals.reduce((sum, [c, j, each]) => sum + (fits(c, j) ? each : 0), 0);
  const rest = held.length < total ? ` This page holds ${whole(held.length)} of the ${whole(total)} that there are.` : "";
  byId("case-count").textContent = `Showing ${Math.min(count, rows.length)} of ${whole(rows.length)}.${rest}`;
  byId("cases").replaceChildren(...rows.slice(0, count).map(card));
  Object.assign(byId("more-cases"), { hidden: count >= rows.length, onclick: () => show(count + 4 * AT_ONCE) });
}

if (data.rows.length) {
  const choices = { judge: data.judges, criterion: data.criteria, stratum: data.strata };
  for (const [filter, names] of Object.entries(choices)) {
    byId(`filter-${filter}`).append(...names.map((name, index) => new Option(name, index)));
    byId(`filter-${filter}`).disabled = !names.length;
  }
  document.querySelector(".filters").addEventListener("input", () => show(AT_ONCE));
  show(AT_ONCE);
}
