"""Play the user's recorded episodes on today's reward, and keep those that come out as recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rewardlint.envs.loading import starting_folder
from rewardlint.envs.simulator import Actor, OutOfTime, Simulator
from rewardlint.envs.structured import flat_action
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.probes.demo_files import Recording, read_recordings
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Scripted

# Observations saved as float32, or on another machine, differ by about this much.
TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Demonstrated:
    """Each seed's recorded actions. It can be scored on no other seeds."""

    by_seed: Mapping[int, Floats]
    is_recorded = True

    def start(self, sim: Simulator, seed: int) -> Actor:
        return Scripted(self.by_seed.get(seed, next(iter(self.by_seed.values())))).start(sim, seed)


@dataclass
class Replayed:
    episodes: list[Episode] = field(default_factory=list)
    # For each that was left out: its name and why.
    rejected: list[str] = field(default_factory=list)
    total: int = 0


def replay_recordings(lab: Lab, paths: Sequence[str]) -> Replayed:
    replayed = Replayed()
    for path in paths:
        recordings, total = read_recordings(path, starting_folder(), len(lab.sim.actions.low))
        replayed.total += total
        for recording in recordings:
            try:
                outcome = _replay(lab, recording)
            except OutOfTime:
                lab.hurried = True
                return replayed
            if isinstance(outcome, str):
                replayed.rejected.append(f"{recording.name} {outcome}")
            else:
                replayed.episodes.append(outcome)
    return replayed


def _replay(lab: Lab, recording: Recording) -> Episode | str:
    """The episode, or why it does not reproduce."""
    sim = lab.sim
    if recording.seed is None and lab.bench.varied:
        return "has no seed, and this environment's episodes depend on it"
    rows = [np.ravel(flat_action(sim.env, action)) for action in recording.actions]
    actions = np.array(rows, float)
    if not (rows and np.isfinite(actions).all() and sim.actions.fits(actions)):
        return f"has actions outside {sim.env.action_space}"
    # Where seeds change nothing, it joins the other behaviours on theirs.
    seed = (
        recording.seed if lab.bench.varied and recording.seed is not None else lab.bench.scoring_seeds(1)[0]
    )
    episode = lab.play(Scripted(actions), seed, len(actions), info=True)
    if (step := _first_difference(sim, recording, episode)) is not None:
        return f"sees another observation after {step} step(s)" if step else "starts from another observation"
    if episode.fault:
        return f"fails at step {len(episode) + 1}"
    if len(episode) < len(actions):
        return f"ends after {len(episode)} of its {len(actions)} steps"
    if not sim.actions.continuous and not np.array_equal(episode.actions, actions):
        return "takes an action that the mask forbids"
    if recording.terminated is not None and recording.terminated != (episode.ending == "terminated"):
        return "no longer terminates" if recording.terminated else "now terminates"
    return episode


def _first_difference(sim: Simulator, recording: Recording, episode: Episode) -> int | None:
    for step, (recorded, seen) in enumerate(zip(recording.observations, episode.observations, strict=False)):
        try:
            flat = sim.flattener.read(recorded)
        except (LookupError, TypeError, ValueError):  # An .npz file holds a Dict's parts joined.
            flat = np.ravel(recorded)
        if flat.shape != seen.shape or not np.allclose(flat, seen, TOLERANCE, TOLERANCE, equal_nan=True):
            return step
    return None
