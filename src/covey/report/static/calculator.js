// The outcome's own script comes first, and defines `results(sums, cells, link)`. That returns the
// `columns` of covey predict, and the `contrast` of the sums that the contributions explain.
{
  const model = JSON.parse(document.getElementById("model").textContent);
  const boxes = [...document.querySelectorAll("input, select")];
  const outputs = [...document.querySelectorAll("output")];
  const section = document.getElementById("contributions");

  // As SHAPES in covey.fitted.
  const clipped = (x) => Math.min(Math.max(x, 1e-12), 1 - 1e-12);
  const shapes = {
    "": (x) => x,
    level: (x, number) => x === number,
    blank: Number.isNaN,
    log: Math.log,
    "log2 plus": (x, number) => Math.log2(Math.max(x, 0) + number),
    logit: (x) => Math.log(clipped(x) / clipped(1 - x)),
    cloglog: (x) => Math.log(-Math.log1p(-clipped(x))),
    power: Math.pow,
    "cube above": (x, number) => Math.max(x - number, 0) ** 3,
    above: (x, number) => x > number,
    "at least": (x, number) => x >= number,
    below: (x, number) => x < number,
    "at most": (x, number) => x <= number,
  };

  const input = (term, cell) => {
    if (term.shape === "level" || term.shape === "blank") return +shapes[term.shape](cell, term.number);
    const x = Number.isNaN(cell) ? (term.fill ?? NaN) : Math.min(Math.max(cell, term.least ?? -Infinity), term.most ?? Infinity);
    return Number.isNaN(x) ? NaN : +shapes[term.shape](x, term.number);
  };

  const total = (numbers) => numbers.reduce((first, second) => first + second, 0);
  const added = (predictor, cell) =>
    model.intercepts.map((_, at) => total(predictor.terms.map((term) => term.coefficients[at] * input(term, cell))));

  // Some phones offer only a comma. It marks decimals, unless it could part thousands.
  const numberIn = (text) => {
    const plain = text.replace("\u2212", "-").replace(/^(?![-+]?[1-9]\d{0,2},\d{3}$)([^,.]*),/, "$1.");
    return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
  };

  const isBeyond = (cell, [low, high]) => cell < (low ?? NaN) || cell > (high ?? NaN);

  const read = (box, predictor) => {
    const text = box.value.trim();
    const isBlank = box.options ? box.selectedIndex === 0 : text === "";
    const cell = isBlank ? NaN : box.options ? box.selectedIndex - 1 : numberIn(text);
    const sums = added(predictor, cell);
    let fault = "";
    if (!isBlank && !Number.isFinite(cell)) fault = "Write a number, such as 1234.5.";
    else if (!sums.every(Number.isFinite)) fault = isBlank ? "This is needed." : "The formula cannot take this value.";
    else if (isBeyond(cell, predictor.accepted)) fault = "This is not accepted: check the unit.";
    else if (predictor.codes.includes(cell)) fault = "This looks like a code for unknown. If so, empty the box.";
    const isOutside = predictor.low < predictor.high && (cell < predictor.low || cell > predictor.high);
    box.setAttribute("aria-invalid", Boolean(fault) || isOutside);
    box.parentElement.querySelector(".fault").textContent = fault || (isOutside ? "Outside the range seen: check the unit." : "");
    return { predictor, text, cell, sums, isBlank, isOutside, fault };
  };

  const inWords = (value) => {
    if (!model.isRisk) return Math.abs(value) >= 1000 ? value.toFixed(0) : String(Number(value.toPrecision(4)));
    return value < 0.001 ? "below 0.1%" : value > 0.999 ? "above 99.9%" : `${(100 * value).toFixed(1)}%`;
  };

  const showContributions = (entries, contrast) => {
    const parts = entries.map(({ predictor, text, sums }) => {
      const typical = added(predictor, predictor.typical ?? NaN);
      const size = total(contrast.map((weight, at) => weight * (sums[at] - (typical[at] || 0))));
      return { name: predictor.name, words: `${predictor.label}: ${text || "not known"}`, size };
    });
    parts.sort((first, second) => Math.abs(second.size) - Math.abs(first.size));
    const body = section.querySelector("tbody");
    body.replaceChildren();
    const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(Math.abs(parts[0]?.size) || 1)), 0), 6);
    for (const { name, words, size } of parts) {
      const row = body.insertRow();
      Object.assign(row.dataset, { name, value: size });
      row.insertCell().textContent = words;
      row.insertCell().textContent = (size < 0 ? "\u2212" : "+") + Math.abs(size).toFixed(decimals);
      const bar = row.insertCell().appendChild(document.createElement("div"));
      const width = (50 * Math.abs(size)) / (Math.abs(parts[0].size) || 1);
      bar.className = size > 0 ? "bar raises" : "bar";
      Object.assign(bar.style, { width: `${width}%`, marginLeft: `${size > 0 ? 50 : 50 - width}%` });
    }
  };

  const remarkOn = (entries) => {
    const nBlank = entries.filter((own) => own.isBlank).length;
    const numbers = entries.filter((own) => own.predictor.ordinary[0] !== null);
    const nOdd = numbers.filter((own) => isBeyond(own.cell, own.predictor.ordinary)).length;
    if (entries.length && nBlank === entries.length) return { text: "Enter the patient\u2019s values.", stops: true };
    if (entries.some((own) => own.fault)) return { text: "Correct the marked boxes.", stops: true };
    if (nOdd > Math.max(1, numbers.length / 4)) return { text: "Too many values are far outside the range seen.", stops: true };
    if (entries.some((own) => own.isOutside)) return { text: "A value is outside the range on which the formula was tested, so do not rely on this." };
    return { text: nBlank ? `${nBlank} of ${entries.length} values are not known, so this is less certain.` : "" };
  };

  const predicted = (entries) => {
    const sums = model.intercepts.map((start, at) => start + total(entries.map((own) => own.sums[at])));
    const cells = Object.fromEntries(entries.map((own) => [own.predictor.position, own.cell]));
    return { entries, ...results(sums, cells, model.link) };
  };

  const atEdge = (entry) => {
    const { predictor, isOutside } = entry;
    if (!isOutside || predictor.accepted[0] === null) return entry;
    const cell = Math.min(Math.max(entry.cell, predictor.low), predictor.high);
    return { ...entry, cell, sums: added(predictor, cell) };
  };

  const doubt = ({ columns }) => Math.max(...Object.values(columns).map((risk) => Math.min(risk, 1 - risk)));

  // As screened_predictions in covey.data: beyond all that was seen, a straight line soon reaches certainty.
  const screened = (entries) => {
    const { text, stops } = remarkOn(entries);
    if (stops) return { text };
    const [found, bounded] = [entries, entries.map(atEdge)].map(predicted);
    if (!(model.isRisk && doubt(found) < 1e-6 && doubt(bounded) > 100 * doubt(found))) return { text, found };
    const isAlike = Object.entries(found.columns).every(([name, risk]) => Math.abs(bounded.columns[name] - risk) < 0.25);
    if (!isAlike) return { text: "A value outside the range seen would alone decide the matter." };
    return { text: `${text} It was taken at the edge of that range.`, found: bounded };
  };

  const calculate = () => {
    const { text, found } = screened(boxes.map((box, at) => read(box, model.predictors[at])));
    document.getElementById("remark").textContent = text;
    section.hidden = !found;
    for (const output of outputs) {
      output.dataset.value = found?.columns[output.name] ?? "";
      output.value = found ? inWords(found.columns[output.name]) : "\u2013";
    }
    if (found) showContributions(found.entries, found.contrast);
  };

  document.forms[0].addEventListener("input", calculate);
  document.forms[0].addEventListener("submit", (event) => event.preventDefault());
  calculate();
}
