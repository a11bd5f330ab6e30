"""Play a saved witness on today's code."""

from pathlib import Path

from rewardlint.commands.stages.load import take_survey
from rewardlint.commands.stages.witnesses import load_witness
from rewardlint.envs.target import Recipe
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.witness import Ledger, Replay
from rewardlint.probes.frames import animation
from rewardlint.probes.lab import Bench
from rewardlint.probes.witnesses import verify
from rewardlint.runtime.budget import SECONDS
from rewardlint.runtime.executors import open_executor
from rewardlint.runtime.scheduler import Scheduler

__all__ = ["Replay", "replay_witness"]


def replay_witness(path: Path, gif: Path | None = None) -> Replay:
    witness = load_witness(path)
    if "<" in witness.target or any(str(value).startswith("<") for value in witness.arguments.values()):
        raise RewardlintError(
            f"{witness.target} was built from objects that a file cannot name. Lint an importable class or "
            "factory, with JSON arguments, to get a witness that replays."
        )
    recipe = Recipe(
        witness.target,
        witness.arguments,
        witness.max_steps,
        witness.success,
        witness.metric,
        witness.weights,
        pins=witness.pins,
        args=witness.args,
    )
    with open_executor(1) as executor:
        scheduler = Scheduler(executor, Bench(recipe, witness.gamma), SECONDS["default"])
        take_survey(scheduler)
        verdict = scheduler.run("replay", verify, witness, time_share=0.9)
        if verdict is None:
            raise RewardlintError(
                scheduler.problems[0] if scheduler.lost else "The witness took too long to play."
            )
        shown = [side[0] for side in (verdict.first, verdict.second) if side]
        if gif:
            if not (film := scheduler.run("frames", animation, shown, time_share=0.9)):
                raise RewardlintError(
                    f"The environment could not be rendered. {' '.join(scheduler.problems)}"
                )
            try:
                gif.write_bytes(film)
            except OSError as error:
                raise RewardlintError(f"{gif} cannot be written: {error.strerror}.") from None
    names = [side.name for side in (witness.first, witness.second) if side]
    if witness.claim == "leak":
        names = ["on a new instance", "after another episode"]
    return Replay(
        rule=witness.finding.rule,
        target=witness.target,
        holds=verdict.holds,
        summary=verdict.summary,
        ledgers=tuple(map(_ledger, names, shown)),
        gif=str(gif) if gif else None,
    )


def _ledger(name: str, episode: Episode) -> Ledger:
    return Ledger(
        name=name,
        seed=episode.seed,
        actions=episode.actions.tolist(),
        rewards=episode.rewards.tolist(),
        terms={term: paid.tolist() for term, paid in episode.terms.items()},
        ending=episode.ending,
    )
