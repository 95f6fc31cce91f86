// Names, classes and messages are users' text. They enter the page only as text nodes and property values.

const byId = (id) => document.getElementById(id);
const shownClasses = 8;
const meanings = { sd: "Standard deviation of a new measurement", sd_function: "Standard deviation of the function", log_density: "Log density" };
let model, token = "";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const paragraph = (className, text) => element("p", { className }, text);
const rounded = (x) => (typeof x === "number" ? String(Math.abs(x) >= 1e4 && Math.abs(x) < 1e15 ? Math.round(x) : Number(x.toPrecision(4))) : x ?? "none");
const line = (name, value, ...more) => element("div", { className: "line" }, element("span", {}, name), element("span", {}, value), ...more);

async function call(path, body) {
  const headers = { Accept: "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { method: body === undefined ? "GET" : "POST", headers, body });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return { ...answer, servedBy: Number(response.headers.get("Kernfit-Model-Version")) };
}

function field(input, k) {
  const choices = input.kind === "boolean" ? ["true", "false"] : input.categories;
  const box = element(input.kind === "text" ? "textarea" : "input", { id: `cell${k}`, autocomplete: "off" });
  box.placeholder = input.kind === "date" ? "YYYY-MM-DD" : "mean" in input ? `mean ${rounded(input.mean)}` : choices ? "Choose or type" : input.hint ?? "";
  const label = element("label", {}, input.name, box);
  if (choices) {
    label.append(element("datalist", { id: `choices${k}` }, ...choices.map((value) => element("option", { value }))));
    box.setAttribute("list", `choices${k}`);
  }
  return label;
}

function showModel() {
  const aim = { novelty: "Finds unusual rows", density: "Estimates the density of rows" }[model.task] ?? `Predicts ${model.target || "the target"}`;
  document.title = `${model.name} · kernfit`;
  byId("name").textContent = model.name;
  byId("about").textContent = `${aim}.${model.rows ? ` Fitted to ${model.rows.toLocaleString("en")} rows.` : ""}`;
  byId("brand").textContent = `kernfit serve · version ${model.version}`;
  byId("spec").textContent = model.spec.length > 240 ? `${model.spec.slice(0, 240)}…` : model.spec;
}

function showFields() {
  const unnamed = { name: `${model.width} numbers parted by commas, or INDEX:VALUE pairs`, kind: "text", hint: "1:0.5 3:-1.2" };
  byId("fields").replaceChildren(...(model.inputs.length ? model.inputs : [unnamed]).map(field));
  byId("advice").textContent = model.inputs.some((input) => "mean" in input) ? "A number that you leave out is taken as its mean." : "";
  byId("width").textContent = model.width > 1 ? `A row of ${model.width.toLocaleString("en")} columns` : "A row";
}

// The server reads a string by the rules of a cell in a file, so only plain numbers are sent as numbers.
function requestBody() {
  const cell = (k) => byId(`cell${k}`).value.trim();
  if (!model.inputs.length) return cell(0).includes(":") ? `0 ${cell(0).replace(/^[^:\s]+\s+/, "")}` : `[${cell(0)}]`;
  const value = (input, text) => (text === "" ? null : input.kind === "number" && String(Number(text)) === text && isFinite(text) ? Number(text) : text);
  return JSON.stringify(Object.fromEntries(model.inputs.map((input, k) => [input.name, value(input, cell(k))])), null, 1).replace(/\n ?/g, " ");
}

function describe(row) {
  const parts = [];
  if ("prediction" in row) parts.push(paragraph("faint", model.target || "Prediction"), paragraph("headline", rounded(row.prediction)));
  else if ("novel" in row) parts.push(paragraph("headline", row.novel ? "Unusual" : "Like the training rows"));
  const chances = model.classes.filter((name) => `p_${name}` in row).map((name) => [name, row[`p_${name}`]]).sort((a, b) => b[1] - a[1]);
  for (const [name, p] of chances.slice(0, shownClasses)) parts.push(line(name, `${(100 * p).toFixed(1)}%`, element("progress", { value: p })));
  if (chances.length > shownClasses) parts.push(paragraph("faint", `${chances.length - shownClasses} less likely classes are not shown.`));
  if ("lower" in row) parts.push(line(model.coverage ? `${rounded(100 * model.coverage)}% interval` : "Interval", `${rounded(row.lower)} to ${rounded(row.upper)}`));
  const sign = "novel" in row ? ", negative if unusual" : model.classes.length === 2 ? `, positive for ${model.classes[1]}` : "";
  if ("score" in row) parts.push(line(`Score${sign}`, rounded(row.score)));
  for (const [name, value] of Object.entries(row)) {
    if (!/^(prediction|novel|lower|upper|score)$|^p_/.test(name)) parts.push(line(meanings[name] ?? name, rounded(value)));
  }
  return parts;
}

function showCall(body) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const authorization = token ? ' -H "Authorization: Bearer $KERNFIT_TOKEN"' : "";
  byId("curl").textContent = `curl ${quoted(new URL("predict", location).href)}${authorization} -d ${quoted(body)}`;
  byId("call").hidden = false;
}

// refresh takes up a model that has been reloaded, and keeps what was typed if its inputs are the same.
async function refresh() {
  const names = (m) => JSON.stringify(m?.inputs.map((input) => input.name));
  const before = names(model);
  model = await call("model");
  showModel();
  if (names(model) !== before) showFields();
}

async function predict() {
  const body = requestBody();
  let parts;
  try {
    const answer = await call("predict", body);
    if (answer.servedBy !== model.version) await refresh();
    parts = [...describe(answer.predictions[0]), ...(answer.notices ?? []).map((notice) => paragraph("notice", notice))];
  } catch (error) {
    parts = [paragraph("error", error.message.replace(/^the request, row 1, /, "").replace(/; correct it, or give it in --missing.*/, ""))];
    if (error.status === 400) await refresh().catch(() => {});
  }
  byId("answer").replaceChildren(...parts);
  showCall(body);
  byId("outcome").scrollIntoView({ block: "nearest" });
}

async function start() {
  let trouble = "", locked = false;
  try {
    await refresh();
  } catch (error) {
    locked = error.status === 401 || token !== "";
    trouble = error.status !== 401 ? error.message : token && "That is not the token.";
  }
  byId("main").hidden = !model;
  byId("login").hidden = !locked;
  Object.assign(byId("trouble"), { textContent: trouble, hidden: !trouble });
}

byId("row").addEventListener("submit", (event) => {
  event.preventDefault();
  predict();
});
byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  token = byId("token").value.trim();
  start();
});
start();
