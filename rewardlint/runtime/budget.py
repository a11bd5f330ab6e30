"""How many steps each probe gets. Counting steps gives a seed the same verdict on any machine."""

from dataclasses import dataclass

from rewardlint.config.settings import Effort
from rewardlint.evidence.episodes import MAX_GAMMA
from rewardlint.probes.survey import Survey

# By effort: the factor on every probe's steps, and the cap on the whole run in seconds.
FACTORS: dict[Effort, float] = {"quick": 0.2, "default": 1.0, "thorough": 8.0}
SECONDS: dict[Effort, float] = {"quick": 30, "default": 105, "thorough": 1800}
# Turns without a gain after which a search stops: if it has what it needs, if a contest is close, and if no
# behaviour has done the task.
PATIENCE: dict[Effort, tuple[int, int, int]] = {
    "quick": (1, 2, 2),
    "default": (1, 3, 6),
    "thorough": (3, 8, 16),
}

# Costlier steps, in function calls, shrink the budget down to the share that physics engines get.
CHEAP_CALLS = 30
COSTLY_SHARE = 0.25
# About what a default run takes in all, for working out whether the clock allows it.
TOTAL_STEPS = 450_000
# Below this, there is time for baselines only.
SEARCHABLE_SHARE = 0.004

SCORING_STEPS = 2400
FEWEST_EPISODES, MOST_EPISODES = 3, 100
LONGEST_EPISODE = 5000
# Where episodes do not end, they are cut after this many horizons of 1 / (1 - gamma).
HORIZONS = 5


@dataclass(frozen=True)
class Budget:
    # The factor on the steps of a default run on a cheap environment.
    share: float
    episodes: int
    cap: int
    # The environment is too slow for the steps that its effort asks for.
    slowed: bool

    @property
    def searchable(self) -> bool:
        return self.share >= SEARCHABLE_SHARE

    def steps(self, usual: int) -> int:
        return max(int(usual * self.share), 1)


def plan_budget(survey: Survey, effort: Effort, gamma: float, seconds: float, workers: int) -> Budget:
    cost = COSTLY_SHARE if survey.native else min(max(CHEAP_CALLS / survey.calls_a_step, COSTLY_SHARE), 1)
    wanted = FACTORS[effort] * cost
    affordable = 0.7 * seconds * min(workers, 2) / survey.seconds_a_step / TOTAL_STEPS
    share = min(wanted, affordable)

    endless_cap = int(min(max(HORIZONS / (1 - min(gamma, MAX_GAMMA)), 200), 2000))
    cap = min(survey.limit or (endless_cap if survey.unending else LONGEST_EPISODE), LONGEST_EPISODE)
    if not survey.limit and not survey.unending:
        cap = max(min(2 * survey.longest, cap), survey.longest, 1000)
    # One episode must not take more than a tenth of all the time there is.
    cap = max(min(cap, int(affordable * TOTAL_STEPS / 10)), 5)
    # Good behaviour may last far longer than the random actions that the survey tried.
    typical = cap if survey.unending else min(cap, max(2 * survey.longest, (survey.limit or 0) // 3, 24))
    episodes = min(
        max(int(SCORING_STEPS * min(max(2.5 * share, 0.5), max(share, 1)) / typical), FEWEST_EPISODES),
        MOST_EPISODES,
    )
    if affordable * TOTAL_STEPS < 12 * episodes * typical:
        episodes = 2
    return Budget(share, episodes if survey.varied else 2, cap, affordable < wanted)
