// Users' text enters a page only as text nodes.
export const $ = id => document.getElementById(id);
export const percent = share => `${Math.round(100 * share)}%`;

export function element(tag, content, properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[content].flat());
  return made;
}

// A long name such as card_payment_fee may wrap after an underscore.
export const labelName = label =>
  element("bdi", String(label).split(/(?<=_)/).flatMap(part => [part, element("wbr", [])]));

// A stretch of text, shaded by a weight from -1 to 1.
export function shaded([words, weight]) {
  if (!weight) return words;
  const mark = element("mark", words, { className: weight < 0 ? "against" : "" });
  mark.style.setProperty("--weight", Math.abs(weight));
  return mark;
}

// A GET, or a POST of the body. `stopped` is the message for a server that does not answer.
export async function request(route, body, stopped) {
  const options = body && {
    method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body),
  };
  const response = await fetch(route, options).catch(() => { throw new Error(stopped); });
  const answer = await response.json().catch(() => { throw new Error(`The server answered ${response.status}, without a result.`); });
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}
