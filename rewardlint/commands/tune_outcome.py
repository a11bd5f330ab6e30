"""What `tune` reports, from its rounds."""

from collections.abc import Iterator, Mapping, Sequence

from rewardlint.commands.tune_round import Round
from rewardlint.config.command_line import command_line
from rewardlint.evidence.tuning import Limit, Obstacle, Rescored, Tuning, WeightChange


def not_repaired(rounds: Sequence[Round], obstacles: Sequence[Obstacle]) -> Tuning:
    first = rounds[0]
    return Tuning(
        target=first.result.target,
        repaired=False,
        weights=first.settings.weights,
        obstacles=tuple(obstacles),
        before=first.loud,
        after=first.loud,
        rounds=len(rounds),
    )


def repaired(rounds: Sequence[Round], limits: Mapping[str, float]) -> Tuning:
    """The last round confirmed its weights."""
    first, last = rounds[0], rounds[-1]
    weights, target = last.settings.weights, first.result.target
    changes = [
        WeightChange(
            term=term.name, factor=weights[term.name], file=term.file, line=term.line, weight=term.weight
        )
        for term in first.result.terms
        if weights.get(term.name) != first.settings.weights.get(term.name)
    ]
    episodes = last.best.episodes
    met = [
        Limit(
            term=term,
            allowed=allowed,
            before=first.violation_rate(first.best.name, term),
            after=last.violation_rate(last.best.name, term),
            episodes=episodes,
        )
        for term, allowed in limits.items()
    ]
    return Tuning(
        target=target,
        repaired=True,
        weights=weights,
        changes=tuple(changes),
        behaviours=tuple(_rescored(first, last, limits)) if changes else (),
        limits=tuple(met),
        before=first.loud,
        after=last.loud,
        rounds=len(rounds),
        command=command_line("run", [target], last.settings),
    )


def _rescored(first: Round, last: Round, limits: Mapping[str, float]) -> Iterator[Rescored]:
    parts = {finding.wanted: "wanted" for finding in first.loud}
    parts |= {finding.exploit: "exploit" for finding in first.loud}
    if first.broken_limits(limits):
        parts[first.best.name] = "exploit"
    shown = [(first, name, part) for name, part in parts.items() if name in first.behaviours]
    for played, name, part in [*shown, (last, last.best.name, "best")]:
        values, linear = played.values(str(name)), played.result.linear
        yield Rescored(
            name=str(name),
            part=part,
            success_rate=played.behaviours[str(name)].success_rate,
            before=float(values.sum()) if linear or played is first else None,
            after=float(values @ last.factors) if linear or played is last else None,
        )
