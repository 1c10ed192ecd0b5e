"""What differs between a collection's sexes besides sex. A model can learn that instead."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from inference_core.study.specimens import Specimen
from inference_core.study.splits import sexes_of

SIGNIFICANCE = 0.05
MIN_ASSOCIATION = 0.3  # Cramér's V
MIN_AGE_GAP = 10
SHOWN_LEVELS = 6


def find_confounders(people: Sequence[Specimen]) -> dict[str, str]:
    """Each factor, and how the sexes differ in it."""
    factors = {
        "site": [person.entry.site for person in people],
        "group": [person.entry.group for person in people],
        "kind of input": [person.kind for person in people],
    }
    found = {name: _imbalance(levels, people) for name, levels in factors.items()} | {"age": _age_gap(people)}
    return {name: detail for name, detail in found.items() if detail}


def _imbalance(levels: Sequence[str], people: Sequence[Specimen]) -> str:
    (names, _), table = stats.contingency.crosstab(levels, sexes_of(people))
    if min(table.shape) < 2 or stats.chi2_contingency(table).pvalue >= SIGNIFICANCE:
        return ""
    if stats.contingency.association(table) < MIN_ASSOCIATION:
        return ""
    largest = np.argsort(-table.sum(1), kind="stable")[:SHOWN_LEVELS]
    return "; ".join(
        f"{names[row] or 'blank'}: {table[row, 0]} men, {table[row, 1]} women" for row in largest
    )


def _age_gap(people: Sequence[Specimen]) -> str:
    men, women = (
        [person.entry.age for person in people if person.entry.age and person.entry.sex == sex]
        for sex in ("male", "female")
    )
    if not (men and women) or abs(np.median(men) - np.median(women)) < MIN_AGE_GAP:
        return ""
    if stats.mannwhitneyu(men, women).pvalue >= SIGNIFICANCE:
        return ""
    return f"the men's median is {np.median(men):.0f} years, the women's {np.median(women):.0f}"
