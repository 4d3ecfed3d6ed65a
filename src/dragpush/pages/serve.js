import { $, element, labelName, percent, request, shaded } from "./shared.js";

const MOST_LABELS = 1000;  // to list
const ask = (route, body) => request(route, body, "The server does not answer. Is dragpush serve still running?");
const confidence = share => percent(Math.min(share, 0.99));
const withCommas = items => items.flatMap((item, place) => place ? [", ", item] : [item]);
const quiet = content => element("p", content, { className: "quiet" });
let latest = 0;

function reasons(heading, words) {
  // "Thanks," adds nothing to "Thanks".
  const bare = words.map(([text]) => text.replace(/[\p{P}\s]/gu, "") || text);
  const clear = words.filter(([, weight], place) => Math.abs(weight) >= 0.05 && bare.indexOf(bare[place]) === place).map(word => element("bdi", shaded(word)));
  return clear.length ? [element("p", [element("span", heading, { className: "quiet" }), ...clear], { className: "words" })] : [];
}

function cardFor({ label, probability, highlights, favouring, opposing }) {
  return element("article", [
    element("h2", [labelName(label), " ", element("span", confidence(probability))]),
    element("p", highlights.map(shaded), { className: "quote" }),
    ...reasons("Most for it:", favouring),
    ...reasons("Most against it:", opposing),
  ], { className: "card" });
}

function shown({ given, others }) {
  const reason = others.length ? "None of the labels is likely enough." : "The text has no word that the model knows.";
  const none = element("article", [element("h2", "No label"), element("p", reason)], { className: "card" });
  const next = others.map(([label, share]) => element("span", [labelName(label), ` ${confidence(share)}`]));
  return [
    ...(given.length ? given.map(cardFor) : [none]),
    ...(next.length ? [quiet([given.length ? "Less likely: " : "The nearest: ", ...withCommas(next)])] : []),
  ];
}

async function answer() {
  const turn = ++latest, text = $("text").value;
  $("answer").replaceChildren();
  if (!text.trim()) return;
  const parts = await ask("try", { texts: [text] })
    .then(({ results }) => shown(results[0]), error => [element("p", error.message, { className: "warning" })]);
  if (turn === latest) $("answer").replaceChildren(...parts);
}

async function describeModel() {
  const { model, labels, multilabel, drift } = await ask("health");
  document.title = `${model} · dragpush`;
  $("model").replaceChildren(element("bdi", model));
  $("kind").textContent = `It gives ${multilabel ? "any" : "one"} of ${labels.length.toLocaleString()} labels`;
  const more = labels.length > MOST_LABELS ? [element("li", "…")] : [];
  $("labels").replaceChildren(...labels.slice(0, MOST_LABELS).map(label => element("li", labelName(label))), ...more);
  if (!drift?.texts) return;
  $("drift").replaceChildren(
    element("h2", `The latest texts sent to /predict (${drift.texts.toLocaleString()})`),
    element("p", drift.summary, { className: drift.detected ? "warning" : "quiet" }));
}

$("text").oninput = answer;
// After Back, the browser restores the text just after this event.
addEventListener("pageshow", () => setTimeout(answer));
describeModel().catch(error => $("kind").textContent = error.message);
