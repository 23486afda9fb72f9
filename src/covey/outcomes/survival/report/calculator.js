// A sum is a cause's log hazard ratio. Between two of the link's times each hazard is constant.
function results(sums, cells, link) {
  const ratios = sums.map((sum) => Math.exp(Math.min(sum, 50)));
  let [risk, free, before] = [0, 1, sums.map(() => 0)];
  for (const hazards of link.hazards.filter((_, at) => link.times[at] <= link.horizon)) {
    const steps = hazards.map((hazard, cause) => ratios[cause] * (hazard - before[cause]));
    const either = steps.reduce((first, second) => first + second);
    if (either > 0) risk += (free * -Math.expm1(-either) * steps[0]) / either;
    free *= Math.exp(-either);
    before = hazards;
  }
  return { columns: { risk }, contrast: sums.map((_, cause) => +(cause === 0)) };
}
