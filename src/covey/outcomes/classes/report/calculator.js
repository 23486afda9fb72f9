// Two classes have one sum, the log-odds of the positive one. More have a sum each.
function results(sums, cells, link) {
  const logits = sums.length > 1 ? sums : link.classes.map((_, at) => (at === link.positive ? sums[0] : 0));
  const largest = Math.max(...logits);
  const odds = logits.map((logit) => Math.exp(logit - largest));
  const total = odds.reduce((first, second) => first + second);
  const columns = Object.fromEntries(link.classes.map((name, at) => [`probability_${name}`, odds[at] / total]));
  const weighted = odds.map((own, at) => own / link.divisors[at]);
  const predicted = weighted.indexOf(Math.max(...weighted));
  return { columns, contrast: sums.length > 1 ? sums.map((_, at) => (at === predicted) - 1 / sums.length) : [1] };
}
