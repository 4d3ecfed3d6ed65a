import { $, element, labelName, percent, request, shaded } from "./shared.js";

const KEYS = 9, FEW = 3;

let text = null, progress = null;
let ticked = new Set();  // with several labels, those chosen for this text
let list = null;  // "search" or "marked", if the text was opened from one
let queries = { search: "", marked: "" };
let busy = false, latestList = 0;

const ask = (route, body) =>
  request(route, body, "dragpush has stopped. Your earlier marks are saved: run the same command again.");

function tell(message, warning = false) {
  $("notice").replaceChildren(...[message].flat());
  $("notice").classList.toggle("warning", warning);
}

const named = mark => mark === null ? "skipped" : [mark].flat().join(", ") || "none of these";

// One change at a time, so that a key never marks a text that is not on the screen yet.
async function change(route, body, message = "") {
  if (busy) return false;
  busy = true;
  try {
    const view = await ask(route, body);
    text = view.text;
    ticked = new Set(text?.mark ? [text.mark].flat() : []);
    showProgress(view.progress);
    showText();
    tell(view.notice ?? message, Boolean(view.notice));
    return !view.notice;
  } catch (error) {
    tell(error.message, true);
    return false;
  } finally {
    busy = false;
  }
}

async function mark(label) {
  if (!text) return;
  const message = [`Row ${text.row + 1}: `, element("bdi", named(label))];
  const done = await change("mark", { row: text.row, label, before: text.mark }, message);
  if (done && list) showList(list, text);
}

function choose(label) {
  if (!progress.multilabel) return mark(label);
  if (!ticked.delete(label)) ticked.add(label);
  $("filter").value = "";
  $("card").focus();
  showChoices();
}

function showView(name) {
  $("work").hidden = name !== "label";
  $("lists").hidden = name === "label";
  for (const each of ["label", "search", "marked"]) $(`to-${each}`).ariaCurrent = each === name;
}

function showText() {
  showView("label");
  $("filter").value = "";
  $("about").replaceChildren(
    text ? `Row ${text.row + 1}` : "", ...(text?.marked ? [" · now ", element("bdi", named(text.mark))] : []));
  // Only the clear reasons for the likeliest label are shaded, so that the text stays easy to read.
  const stretches = text?.stretches ?? [["Every text is marked.", 0]];
  $("text").replaceChildren(...stretches.map(([words, weight]) => shaded([words, weight > 0.25 ? weight : 0])));
  if ($("text").children.length) $("about").append(" · ", shaded(["blue", 0.6]), " speaks for ", labelName(text.labels[0]));
  $("card").scrollTop = 0;
  $("card").focus();
  showChoices();
}

function showChoices() {
  const typed = $("filter").value.trim(), loose = name => name.toLowerCase().replace(/[_\s]+/g, " ");
  const all = [...new Set([...(text?.labels ?? []), ...ticked])];
  const matching = all.filter(label => loose(typed).split(" ").every(part => loose(label).includes(part)));
  // A label that is spelled out comes first, and a ticked one is never out of sight.
  matching.sort((a, b) => (loose(b) === loose(typed)) - (loose(a) === loose(typed)));
  const shown = matching.filter((label, place) => place < KEYS || ticked.has(label));
  const buttons = shown.map((label, place) => {
    const key = typed ? (place ? "" : "Enter") : place < KEYS ? String(place + 1) : "";
    const button = element("button", [...(key ? [element("kbd", key)] : []), labelName(label)], {
      onclick: () => choose(label), className: place || typed ? "" : "likeliest",
    });
    if (!typed && key) button.dataset.key = key;
    if (progress.multilabel || ticked.has(label)) button.ariaPressed = ticked.has(label);
    return button;
  });
  if (text && typed && !all.some(label => loose(label) === loose(typed))) {
    const key = buttons.length ? [] : [element("kbd", "Enter")];
    buttons.push(element("button", [...key, element("span", ["New label: ", element("bdi", typed)])], {
      onclick: () => choose(typed),
    }));
  }
  $("choices").replaceChildren(...buttons);
  $("confirm").hidden = !progress.multilabel;
  for (const id of ["confirm", "none", "skip", "filter"]) $(id).disabled = !text;
}

function showProgress(now) {
  if (JSON.stringify(now) === JSON.stringify(progress)) return;
  const countsChanged = JSON.stringify(now.counts) !== JSON.stringify(progress?.counts);
  progress = now;
  const [metric, value, margin] = now.estimate ?? [], [random, needed] = now.random;
  const [low, high] = now.estimate ? [Math.max(value - margin, 0), Math.min(value + margin, 1)] : [0, 0];
  $("score").textContent = now.estimate ? `${percent(value)} ${metric === "accuracy" ? "right" : "F1"}` : random < needed ? "Not measured yet" : "Measuring…";
  Object.assign($("range").firstChild.style, { left: percent(low), width: percent(high - low) });
  $("basis").textContent = (now.estimate
    ? `Probably between ${percent(low)} and ${percent(high)}, judging by ${random} texts drawn at random.`
    : `One text in six is drawn at random to measure it. You have marked ${Math.min(random, needed)} of the ${needed} that it takes.`
  ) + (now.encoded < 1 ? ` Still reading the pile (${percent(now.encoded)}).` : "");
  $("done").textContent = `${now.labelled.toLocaleString()} of ${now.texts.toLocaleString()} labelled`;
  if (!countsChanged) return;
  const counts = now.counts.toSorted((a, b) => a[1] - b[1]), few = counts.filter(([, count]) => count < FEW).length;
  $("lacking").textContent = `Saved in ${now.file}. ` + (few
    ? `${few === 1 ? "One label has" : `${few} labels have`} under ${FEW} examples: choose a label to look for more.` : "");
  $("counts").replaceChildren(...counts.map(([label, count]) =>
    element("button", [labelName(label), element("b", String(count))], {
      className: count < FEW ? "few" : "",
      onclick: () => { queries.search = label.replace(/_|(?<=\p{Ll})(?=\p{Lu})/gu, " "); showList("search"); },
    })));
}

function showList(name, goesOn = false) {
  list = name;
  showView(name);
  const hint = name === "search" ? "Words or a sentence to look for" : "A label, or words in the text";
  Object.assign($("query"), { value: queries[name], placeholder: hint, ariaLabel: hint });
  $("found").replaceChildren();
  $("query").focus();
  $("query").select();
  return fillList(goesOn);
}

async function fillList(goesOn) {
  const turn = ++latestList, query = queries[list] = $("query").value;
  const isEmpty = list === "search" && !query.trim();
  const rows = isEmpty ? [] : await ask(`${list}?${new URLSearchParams({ query })}`).catch(error => tell(error.message, true));
  if (turn !== latestList || !rows) return;
  const buttons = rows.map(({ row, start, marked, mark }) =>
    element("button", [start, ...(marked ? [element("small", named(mark), { dir: "auto" })] : [])], {
      onclick: () => change(`view?row=${row}`),
    }));
  const help = isEmpty ? "Find examples of a rare label. ↓ and Enter open one; Esc goes back." : "Nothing here.";
  $("found").replaceChildren(...(rows.length ? buttons : [element("p", help, { className: "quiet" })]));
  if (goesOn) (buttons.find((_, place) => !rows[place].marked) ?? buttons[0])?.focus();
}

function goOn() {
  list = null;
  change("view");
}

$("to-label").onclick = goOn;
$("to-search").onclick = () => showList("search");
$("to-marked").onclick = () => showList("marked");
$("confirm").onclick = () => ticked.size ? mark([...ticked]) : tell("Choose labels, or None of these.", true);
$("none").onclick = () => mark([]);
$("skip").onclick = () => mark(null);
$("undo").onclick = () => change("undo", {}, "The last mark is taken back.");
$("filter").oninput = showChoices;
$("query").oninput = () => fillList(false);
$("save").onclick = async () => {
  $("save").disabled = true;
  $("saved").textContent = "Training…";
  try {
    const { model, command } = await ask("save_model", {});
    $("saved").replaceChildren(`Saved ${model}. To sort the pile, run:`, element("code", command));
  } catch (error) {
    $("saved").textContent = error.message;
  }
  $("save").disabled = false;
};

addEventListener("keydown", event => {
  const { key, target } = event, isTyping = target.tagName === "INPUT", onList = $("work").hidden;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const items = [...(onList ? [$("query"), ...$("found").querySelectorAll("button")] : [$("filter"), ...$("choices").children])];
  // By position too, for keyboards whose digits need Shift or whose letters are not Latin.
  const keys = [key.toLowerCase(), ...(/^[a-z]$/i.test(key) ? [] : [event.code.replace(/^(Digit|Key)/, "").toLowerCase()])];
  const button = keys.map(each => document.querySelector(`[data-key="${CSS.escape(each)}"]`)).find(Boolean);
  if (key === "Escape") {
    if (onList || !isTyping) goOn(); else showText();
  } else if (/^Arrow(Up|Down)$/.test(key) && items.includes(target)) {
    items[items.indexOf(target) + (key === "ArrowUp" ? -1 : 1)]?.focus();
  } else if (isTyping) {
    if (key !== "Enter") return;
    if (target.value.trim()) items[1]?.[onList ? "focus" : "click"]();
  } else if (key === "/") {
    items[0].focus();
  } else if (button?.checkVisibility() && !(key === "Enter" && target.tagName === "BUTTON")) {
    if (!event.repeat) button.click();
  } else {
    return;
  }
  event.preventDefault();
});

change("view");
setInterval(() => busy || ask("progress").then(now => busy || showProgress(now), () => {}), 1500);
