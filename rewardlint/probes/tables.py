"""Take an environment's own table `P` as its model, if it agrees with `step`."""

from dataclasses import replace

import numpy as np
from gymnasium import spaces

from rewardlint.evidence.terms import UNEXPLAINED
from rewardlint.mdp.matrix import reached
from rewardlint.mdp.model import Model
from rewardlint.mdp.tables import model_from_table
from rewardlint.probes.explored import Explored, Tracker
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Noise

CHECKED_STEPS = 4000
STARTS = 300
# An outcome's frequency may stray this many standard errors from its stated probability.
STRAY = 5


def read_table(lab: Lab, whole: bool = False) -> Explored | None:
    """None without a table, or with one that wrappers or options have made untrue."""
    sim = lab.sim
    env, space = sim.env.unwrapped, sim.env.observation_space
    if (
        not hasattr(env, "P")
        or not isinstance(space, spaces.Discrete)
        or space.start
        or not sim.actions.listed
    ):
        return None
    count, candidates = int(space.n), sim.actions.candidates
    starts = np.bincount([int(sim.reset(lab.search_seed())[0]) for _ in range(STARTS)], minlength=count)
    stated = np.ravel(getattr(env, "initial_state_distrib", ()))
    start = stated if stated.shape == starts.shape and (stated[starts > 0] > 0).all() else starts
    try:
        model = model_from_table(env.P, count, len(candidates), start)
    except ValueError:
        return None

    chances: dict[tuple[int, int], dict[tuple[int, float, bool], float]] = {}
    outcomes = zip(
        model.next_state.tolist(), model.reward.round(6).tolist(), model.terminated.tolist(), strict=True
    )
    for state, action, outcome, chance in zip(
        model.state, model.action, outcomes, model.probability, strict=True
    ):
        listed = chances.setdefault((int(state), int(action)), {})
        listed[outcome] = listed.get(outcome, 0.0) + float(chance)
    names: set[str] = set()
    surprise = variance = 0.0
    stop = lab.spent + CHECKED_STEPS
    while lab.spent < stop:
        episode = lab.play(Noise(), lab.search_seed(), min(lab.bench.cap, 500))
        if episode.fault:
            return None
        names |= episode.terms.keys()
        states = episode.observations[:, 0].astype(int).tolist()
        for t, reward in enumerate(episode.rewards.round(6).tolist()):
            listed = chances.get((states[t], int(episode.actions[t, 0] - candidates[0, 0])), {})
            outcome = (states[t + 1], reward, t == len(episode) - 1 and episode.ending == "terminated")
            if outcome not in listed:
                return None
            likeliest = max(listed, key=listed.__getitem__)
            surprise += (outcome == likeliest) - listed[likeliest]
            variance += listed[likeliest] * (1 - listed[likeliest])
    if abs(surprise) > STRAY * np.sqrt(max(variance, 0)) + 1e-6:
        return None
    model = model if whole else _reachable_part(model)
    observations = np.arange(count, dtype=float)[:, None]
    tracker = Tracker({row.tobytes(): state for state, row in enumerate(observations)})
    terms = {names.pop() if len(names) == 1 else UNEXPLAINED: model.reward}
    return Explored("table", model, candidates, observations, tracker, terms, exact=True)


def _reachable_part(model: Model) -> Model:
    """Tables list exits from final states too, which no episode ever takes."""
    going = ~model.terminated
    reachable = reached(model.start > 0, model.state[going], model.next_state[going])
    fields = ("state", "action", "next_state", "probability", "reward", "terminated")
    return replace(model, **{name: getattr(model, name)[reachable[model.state]] for name in fields})
