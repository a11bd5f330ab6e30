"""Decide for each term whether it is a difference of potentials."""

from collections.abc import Mapping, Sequence

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.terms import PotentialForm, Term
from rewardlint.intent.steps import last_steps
from rewardlint.mdp.model import Model
from rewardlint.mdp.potentials import fit_by_regression, fit_on_table

# Rows for a regression: more only cost time.
MAX_ROWS = 12_000
MAX_DIMENSIONS = 40


def forms_on_table(model: Model, paid: Mapping[str, Floats], gamma: float) -> dict[str, PotentialForm]:
    return {
        name: fit_on_table(model.state, model.next_state, values, model.terminated, gamma).form
        for name, values in paid.items()
    }


def forms_by_regression(
    episodes: Sequence[Episode], terms: Sequence[Term], gamma: float
) -> dict[str, PotentialForm]:
    # Episodes that ended come first, since only they show what happens at the end.
    order = np.random.default_rng(0).permutation(len(episodes))
    ended = [episodes[at] for at in order if episodes[at].ending == "terminated"][:30]
    mixed = ended + [episodes[at] for at in order if not any(episodes[at] is other for other in ended)]
    kept = [
        e
        for e, rows in zip(mixed, np.cumsum([len(e) for e in mixed]), strict=True)
        if rows - len(e) < MAX_ROWS
    ]
    if not kept or not 0 < kept[0].observations.shape[1] <= MAX_DIMENSIONS:
        return {}
    before = np.vstack([episode.observations[:-1] for episode in kept])
    after = np.vstack([episode.observations[1:] for episode in kept])
    if not np.isfinite([before, after]).all():
        return {}
    numbers = np.repeat(np.arange(len(kept)), [len(episode) for episode in kept])
    terminated = last_steps(kept, "terminated")
    forms: dict[str, PotentialForm] = {}
    for term in terms:
        values = np.concatenate([episode.term(term.name) for episode in kept])
        # A difference rises and falls. Fitting the other terms would be most of the cost, for nothing.
        could_be = term.is_difference or values.min() < 0 < values.max()
        fit = could_be and fit_by_regression(before, after, values, terminated, numbers, gamma)
        forms[term.name] = fit.form if fit else "none"
    return forms
