// The sum is the prediction. Its interval reaches as far as in NumberLink.
function results([prediction], cells, link) {
  const inputs = [prediction, ...link.spread_columns.map((column, at) => (Number.isFinite(cells[column]) ? cells[column] : link.fill[at]))];
  const trees = link.spread;
  const leaf = (node) =>
    node < 0 ? trees.leaves[~node][0] : leaf(trees.children[node][+(inputs[trees.columns[node]] > trees.thresholds[node])]);
  const typical = trees ? trees.roots.reduce((sum, root) => sum + leaf(root), 0) / trees.roots.length : 1;
  const least = link.is_non_negative ? Math.min(prediction, 0) : -Infinity;
  const [low, high] = link.reach.map((reach) => Math.max(prediction + typical * reach, least));
  return { columns: { prediction, low, high }, contrast: [1] };
}
