"""Taking out of the two documents what describes fewer than five rows.

Both functions may be applied again to what they return.
"""

from collections import Counter

from covey._privacy import FEWEST_ROWS, OTHER
from covey.results._parsing import Document


def shareable_summary(summary: Document) -> Document:
    """Without the sites and subgroups of few rows, which ``n_withheld`` counts."""
    summary, withheld = dict(summary), Counter[str](summary.get("n_withheld"))
    for key in "sites", "subgroups":
        if parts := summary.get(key):
            summary[key] = {
                name: own for name, own in parts.items() if own["n_rows"] >= FEWEST_ROWS
            }
            withheld[key] += len(parts) - len(summary[key])
    return summary | {"n_withheld": dict(+withheld)}


def shareable_details(details: Document) -> Document:
    """With rare categories pooled, and no cell of any row. The rows' outcomes and scores stay."""
    details = dict(details)
    if columns := details.get("characteristics"):
        details["characteristics"] = list(map(_characteristic, columns))
    if columns := details.get("populations"):
        details["populations"] = list(map(_population, columns))
    if signature := (details.get("final") or {}).get("signature"):
        features = [_without(own, "percentiles") for own in signature["features"]]
        details["final"] = details["final"] | {"signature": {"features": features}}
    return details


def _characteristic(column: Document) -> Document:
    pools = _pools(column["all"].get("counts") or {})
    strata = column.get("by_class") or []
    # Few withheld rows could be had by taking the other classes from all, so the next go too.
    n_withheld, withheld = 0, set()
    for n_rows, at in sorted((own["n_rows"], at) for at, own in enumerate(strata) if own):
        if n_rows < FEWEST_ROWS or 0 < n_withheld < FEWEST_ROWS:
            n_withheld += n_rows
            withheld.add(at)
    strata = [
        _profile(own, pools) if own and at not in withheld else None
        for at, own in enumerate(strata)
    ]
    return column | {"all": _profile(column["all"], pools), "by_class": strata}


def _population(column: Document) -> Document:
    """No outcome stands beside these counts, so a pool may be small."""
    pooled = {}
    for study in "development", "validation":
        counts = column[study].get("counts") or {}
        pooled[study] = _profile(column[study], dict.fromkeys(_rare(counts), OTHER))
    return column | pooled


def _rare(counts: dict[str, int]) -> list[str]:
    return [value for value, count in counts.items() if count < FEWEST_ROWS]


def _pools(counts: dict[str, int]) -> dict[str, str]:
    """The name under which each rare value is counted.

    A pool that is still small would tell its rows' outcomes, so it joins the next rarest value.
    """
    rare = _rare(counts)
    common = [value for value in counts if value not in rare]
    if not common or not 0 < sum(counts[value] for value in rare) < FEWEST_ROWS:
        return dict.fromkeys(rare, OTHER)
    host = min(common, key=counts.__getitem__)
    return dict.fromkeys([*rare, host], f"{host} or other")


def _profile(profile: Document, pools: dict[str, str]) -> Document:
    if "counts" in profile:
        counts: Counter[str] = Counter()
        for value in sorted(profile["counts"], key=pools.__contains__):
            if profile["counts"][value] or value not in pools:
                counts[pools.get(value, value)] += profile["counts"][value]
        return _without(profile, "usual", "quartiles") | {"counts": dict(counts)}
    # A quantile is often one row's cell, so it keeps only the digits that a table shows.
    key = "quartiles" if "quartiles" in profile else "usual"
    bare = _without(profile, "usual", "quartiles")
    if profile.get("n_rows", FEWEST_ROWS) - profile.get("n_missing", 0) < FEWEST_ROWS:
        return bare
    return bare | ({key: list(map(_rounded, profile[key]))} if key in profile else {})


def _rounded(value: float | None) -> float | None:
    return value and float(format(value, ".0f" if abs(value) >= 100 else ".3g"))


def _without(document: Document, *keys: str) -> Document:
    return {key: value for key, value in document.items() if key not in keys}
