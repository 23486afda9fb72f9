"""A search that walks downhill on a grid, and so spares the settings that are dear and hopeless.

A *line* is the settings that differ only in C. They share a ladder whose steps grow dearer as C
rises, and their held-out loss falls and then rises. So a line is followed until its loss has
turned, and the next line is entered at the best C so far.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from covey.optimize import Setting, Trials

# A step along a line must lower the loss by this share, or the line has gone flat.
_WORTHWHILE = 0.005

# The number of a branch of the space, and then a position in each of its lists. C's comes last.
Place = tuple[int, ...]


def walk(
    losses: Callable[[list[Setting]], Any],
    space: Sequence[dict[str, list[Any]]],
    default: Setting,
    first_cost: float,
) -> Trials:
    """From the default's line, move along each axis in turn for as long as that finds a new best.

    All branches must have the same shape, and every list must be in order.
    """
    names = [*(name for name in space[0] if name != "C"), "C"]
    sizes = [len(space), *(len(space[0][name]) for name in names)]
    found: dict[Place, float] = {}

    def setting(place: Place) -> Setting:
        branch = space[place[0]]
        return {name: branch[name][at] for name, at in zip(names, place[1:], strict=True)}

    def best() -> Place:
        return min(found, key=lambda place: (math.isnan(found[place]), found[place]))

    def follow(line: Place, costs: list[int]) -> None:
        tried: list[int] = []
        while costs := [cost for cost in costs if 0 <= cost < sizes[-1]]:
            places = [(*line, cost) for cost in costs]
            found.update(zip(places, losses([setting(place) for place in places]), strict=True))
            tried = sorted(tried + costs)
            # The line goes on from an end that beats all its other steps.
            costs, to_beat = [], [found[*line, cost] * (1 - _WORTHWHILE) for cost in tried]
            if found[*line, tried[-1]] < min(to_beat[:-1], default=0):
                costs.append(tried[-1] + 1)
            if found[*line, tried[0]] < min(to_beat[1:], default=0):
                costs.append(tried[0] - 1)

    branch = next(at for at, own in enumerate(space) if all(default[n] in own[n] for n in names))
    *line, own_cost = branch, *(space[branch][name].index(default[name]) for name in names)
    middle = space[branch]["C"].index(first_cost)
    follow(tuple(line), list(dict.fromkeys([own_cost, middle - 1, middle, middle + 1])))
    for axis, size in enumerate(sizes[:-1]):
        for step in -1, 1:  # a smaller γ is cheaper and mostly better, which spares the larger
            while True:
                *line, cost = best()
                line[axis] += step
                if not 0 <= line[axis] < size or any(list(p[:-1]) == line for p in found):
                    break
                follow(tuple(line), [cost - 1, cost, cost + 1])
    return Trials([setting(place) for place in found], np.array(list(found.values())))
