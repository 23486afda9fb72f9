"""Trees and rule lists as text."""

from covey.learners._classic._readable import Names, ReadableLearner
from covey.learners._classic._tree import ABOVE, AT_MOST, BELOW, EACH_VALUE, EQUALS, LEAF, Tree

_SIGNS = {EQUALS: ("=", "!="), AT_MOST: ("<=", ">"), ABOVE: (">", "<="), BELOW: ("<", ">=")}


class TreeLearner(ReadableLearner):
    """A learner whose model is a decision tree."""

    @property
    def n_leaves_(self) -> int:
        """The number of leaves, including those that no training row reached."""
        return self._fitted()[0].n_leaves

    @property
    def n_nodes_(self) -> int:
        """The number of tests and leaves."""
        return len(self._fitted()[0].nodes)

    def to_text(self) -> str:
        """Return the tree, a line for each branch, with the names used in training.

        A leaf shows its class, its training rows and, after a slash, those of other classes.
        Rows with missing values count in part.
        """
        tree, names = self._fitted()
        conclusions = _conclusions(tree, names)
        lines = []
        waiting = [(0, -1, "always")]
        while waiting:
            node, depth, condition = waiting.pop()
            test, _, first, _ = tree.nodes[node]
            if test == LEAF:
                lines.append(f"{'|   ' * depth}{condition}: {conclusions[node]}")
                continue
            if node:
                lines.append(f"{'|   ' * depth}{condition}")
            for branch, text in reversed(list(enumerate(_conditions(tree, node, names)))):
                waiting.append((tree.targets[first + branch], depth + 1, text))
        return "\n".join(lines)


def rules_text(rules: Tree, names: Names) -> str:
    """A line for each rule of a tree whose nodes are each rule's tests and then its leaf."""
    lines: list[str] = []
    conditions = []
    for node, conclusion in enumerate(_conclusions(rules, names)):
        if rules.nodes[node, 0] != LEAF:
            conditions.append(_conditions(rules, node, names)[0])
            continue
        opening = "otherwise" if lines else "always"
        if conditions:
            opening = f"{'else if' if lines else 'if'} {' and '.join(conditions)}"
        lines.append(f"{opening}: {conclusion}")
        conditions = []
    return "\n".join(lines)


def _conditions(tree: Tree, node: int, names: Names) -> list[str]:
    test, column, _, width = tree.nodes[node].tolist()
    name, operand = names.column(column), tree.operands[node]
    if test == EACH_VALUE:
        return [f"{name} = {value}" for value in names.categories[column]]
    value = names.categories[column][int(operand)] if test == EQUALS else f"{operand:.10g}"
    return [*(f"{name} {sign} {value}" for sign in _SIGNS[test]), f"{name} is missing"][:width]


def _conclusions(tree: Tree, names: Names) -> list[str]:
    weights = tree.weights.round(2)
    errors = (tree.weights * (1 - tree.frequencies.max(axis=1))).round(2)
    return [
        f"{label} ({weight:.10g}/{wrong:.10g})" if wrong else f"{label} ({weight:.10g})"
        for label, weight, wrong in zip(
            names.winners(tree.frequencies), weights, errors, strict=True
        )
    ]
