// The formula's terms are in the form's own attributes. Nothing is stored or sent.
{
  const form = document.currentScript.previousElementSibling;
  const outputs = [...form.querySelectorAll("output")];

  // "1,234" could be either of two numbers, so only a point may mark decimals.
  const numberIn = (box) => {
    const text = box.value.trim().replace("\u2212", "-");
    if (text === "") return Number(box.dataset.fill);
    return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : NaN;
  };

  const calculate = () => {
    const sums = JSON.parse(form.dataset.intercepts);
    for (const box of form.querySelectorAll("input, select")) {
      const term = box.selectedOptions?.[0] ?? box;
      const value = box.selectedOptions ? 1 : numberIn(box);
      box.setAttribute("aria-invalid", !Number.isFinite(value));
      JSON.parse(term.dataset.coefficients).forEach((own, at) => (sums[at] += own * value));
    }
    if (sums.length === 1) sums.push(0); // the other of two classes
    const odds = sums.map((sum) => Math.exp(sum - Math.max(...sums)));
    const total = odds.reduce((first, second) => first + second);
    form.querySelector("[role=alert]").hidden = total > 0;
    outputs.forEach((output, at) => {
      const share = odds[at] / total;
      output.dataset.probability = share;
      if (!(total > 0)) output.value = "\u2013";
      else if (share < 0.001) output.value = "below 0.1%";
      else if (share > 0.999) output.value = "above 99.9%";
      else output.value = `${(100 * share).toFixed(1)}%`;
    });
  };

  form.addEventListener("input", calculate);
  form.addEventListener("submit", (event) => event.preventDefault());
  calculate();
}
