"""The stage that searches: every open search takes a turn, the evidence is read again, and so on."""

import time
from dataclasses import replace

import numpy as np

from rewardlint.commands.stages.audit import Audit
from rewardlint.commands.stages.plans import extended
from rewardlint.commands.stages.training import Training
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.numbers import number, percent
from rewardlint.probes.lab import Trial
from rewardlint.probes.policies import plans_ahead
from rewardlint.runtime.budget import PATIENCE
from rewardlint.search.optimiser import Problem, Turn, take_turn
from rewardlint.search.portfolio import PLAN_ADDS, Portfolio
from rewardlint.verdict.case import Case
from rewardlint.verdict.catalog import rules
from rewardlint.verdict.competence import shortfall
from rewardlint.verdict.searches import at_stake, is_settled, is_stuck, main_searches

# An optimiser's first turn on a cheap environment with one action. Each further action adds a quarter.
TURN_STEPS = 9_000
AN_ACTION = 0.25
MOST_ACTIONS = 12
# Turns grow by this factor, up to the second. Small ones settle easy tasks, and large ones waste less.
GROWTH, LARGEST_GROWTH = 1.5, 6.0
# An episode that is being planned gets this many further turns, so it cannot keep a search going for ever.
BUSY_TURNS = 2
# With more inputs than this, two small turns without a gain show little, so a main search gets a third.
FEW_INPUTS, FEWEST_TURNS = 7, 3
# An answer that is still open after this many rounds is worth training for.
OPEN_AFTER = 2
# A search that is not stuck ends with a turn that gains less than this share.
ENOUGH = 0.12
# The reward is sparse if this share of the steps of random actions pay the same.
SPARSE = 0.9
# Plans are made for this many seeds; for more where chance keeps acting.
PLANNED_SEEDS, NOISY_SEEDS = 3, 7
# All turns together, on a cheap environment.
MOST_STEPS = 4_000_000
# Turns may take this share of the time that is left at their start; confirming needs the rest.
TIME_SHARE = 0.8


class Searching:
    def __init__(self, audit: Audit, training: Training) -> None:
        self.audit, self.training = audit, training
        self.fixed = dict(audit.trials)
        self.portfolios: dict[str, Portfolio] = {}
        self.steps = 0
        # The value of the way to the goal that stalls last branched off. A better one is worth a new try.
        self.finishing = -np.inf
        self.seconds_a_step = 0.0
        self.deadline = time.monotonic() + TIME_SHARE * audit.scheduler.seconds_left

    def run(self, case: Case) -> Case:
        audit = self.audit
        while (open_ := self._open(case)) and self.steps < audit.budget.steps(MOST_STEPS):
            self._show(case, open_)
            if len(audit.history) >= OPEN_AFTER:
                self.training.start()
            elif audit.history:
                self.training.start_if_needed(case)
            audit.note(out_of_time=not self._take_turns(case, open_))
            self._publish()
            case = audit.case()
            audit.history.append((audit.scheduler.steps, case.best.value))
            if audit.measured.out_of_time:
                break
        return case

    def _open(self, case: Case) -> list[Portfolio]:
        """The searches that are asked for and have not yet reached a plateau."""
        asked = [
            *main_searches(case),
            *(search for rule in rules().values() for search in rule.searches(case)),
        ]
        open_ = []
        for search in {search.name: search for search in asked}.values():
            portfolio = self.portfolios.setdefault(search.name, Portfolio(search, self.audit.budget.cap))
            portfolio.aim_at(search)
            portfolio.rank(self._pool(), case.spread, at_stake(case, portfolio.search))
            if (
                search.aim == "stall"
                and case.finisher
                and case.finisher.value > self.finishing + PLAN_ADDS * case.spread
            ):
                self.finishing = case.finisher.value
                portfolio.start_again()
            if portfolio.turn and is_settled(case):
                continue
            if self._goes_on(case, portfolio):
                open_.append(portfolio)
        return open_

    def _goes_on(self, case: Case, portfolio: Portfolio) -> bool:
        effort, stuck = self.audit.settings.effort, is_stuck(case, portfolio.search)
        is_large = self.audit.survey.basis.size > FEW_INPUTS and portfolio.search.share >= 1
        if is_large and effort != "quick" and portfolio.turn < FEWEST_TURNS:
            return True
        # The task is done and no contest is close, so a little more reward would change no verdict.
        if not stuck and not portfolio.busy and effort != "thorough" and portfolio.gaining < ENOUGH:
            return False
        undone = stuck and portfolio.search.share >= 1 and shortfall(case, False) is not None
        return portfolio.quiet < PATIENCE[effort][stuck + undone] + BUSY_TURNS * portfolio.busy

    def _take_turns(self, case: Case, open_: list[Portfolio]) -> bool:
        """False if there is no time left for them."""
        audit, turns = self.audit, []
        size = min(len(case.actions.low), MOST_ACTIONS)
        usual = TURN_STEPS * (1 + AN_ACTION * (size - 1)) * audit.budget.share**0.5
        # A batch's step plays a whole generation, and larger generations need fewer of them.
        usual /= audit.survey.width**0.25
        leaders = [portfolio.leader for portfolio in self.portfolios.values() if portfolio.turn]
        proven = {kind for portfolio in self.portfolios.values() for kind in portfolio.winners(leaders)}
        for portfolio in open_:
            problem = self._problem(case, portfolio)
            steps = usual * min(GROWTH**portfolio.turn, LARGEST_GROWTH) * portfolio.search.share
            for optimiser in portfolio.due(problem, is_stuck(case, portfolio.search), proven):
                turns.append((portfolio, optimiser, problem, steps * optimiser.appetite))
        # The longest first, so that the workers finish together.
        turns.sort(key=lambda turn: -turn[3])
        started, wanted = time.monotonic(), sum(turn[3] for turn in turns)
        affordable = min((self.deadline - started) / max(wanted * self.seconds_a_step, 1e-9), 1.0)
        if affordable < 1 / LARGEST_GROWTH:
            return False
        pending = [
            audit.scheduler.start(
                f"{portfolio.search.name}: {optimiser.method}, turn {portfolio.turn + 1}",
                take_turn,
                optimiser,
                problem,
                int(steps * affordable) + 1,
            )
            for portfolio, optimiser, problem, steps in turns
        ]
        before, hurried = self.steps, len(audit.scheduler.hurried)
        finished = (audit.scheduler.finish(job) for job in pending)
        taken = [(portfolio, turn) for (portfolio, *_), turn in zip(turns, finished, strict=True) if turn]
        self.steps += sum(turn.steps for _, turn in taken)
        self.seconds_a_step = (time.monotonic() - started) / max(self.steps - before, 1)
        # A turn that the clock left little of shows no plateau.
        cut = (affordable < 1 or len(audit.scheduler.hurried) > hurried) and self.steps - before < wanted / 3
        self._record(taken)
        for portfolio in self.portfolios.values():
            former = portfolio.leader
            portfolio.rank(self._pool(), case.spread, at_stake(case, portfolio.search))
            if portfolio in open_ and not cut:
                portfolio.end_turn(former)
        return not cut and len(taken) == len(turns)

    def _record(self, taken: list[tuple[Portfolio, Turn]]) -> None:
        """A plan that is ahead on its first seed is made for the others too, unless another does as well."""
        audit, pilots = self.audit, list[Trial]()
        policies = [turn.trial for _, turn in taken if turn.trial and not plans_ahead(turn.trial.policy)]
        for portfolio, turn in taken:
            if turn.trial and turn.trial not in policies:
                leads = [portfolio.lead(turn.trial, rival) for rival in (*pilots, *policies)]
                pilots += [turn.trial] * all(lead > PLAN_ADDS * portfolio.scale for lead in leads)
        noisy = audit.rewinding is not None and audit.rewinding.noisy
        count = min(NOISY_SEEDS if noisy else PLANNED_SEEDS, audit.budget.episodes)
        before = audit.scheduler.steps
        whole = dict(zip(pilots, extended(audit, [(pilot, count) for pilot in pilots]), strict=True))
        self.steps += audit.scheduler.steps - before
        for portfolio, turn in taken:
            if turn.trial and turn.trial not in policies:
                plan = whole.get(turn.trial)
                turn = replace(turn, trial=plan if plan and len(plan.behaviour.episodes) > 1 else None)
            portfolio.record(turn)

    def _pool(self) -> list[Trial]:
        found = (trial for portfolio in self.portfolios.values() for trial in portfolio.found())
        # One search may have bettered a behaviour that still leads another.
        leaders = (trial for portfolio in self.portfolios.values() for trial in portfolio.ranked[:1])
        return list(dict.fromkeys([*self.fixed.values(), *found, *leaders]))

    def _problem(self, case: Case, portfolio: Portfolio) -> Problem:
        audit, finisher = self.audit, case.finisher
        return Problem(
            search=portfolio.search,
            actions=case.actions,
            basis=audit.survey.basis,
            guides=[trial.policy for trial in portfolio.guides()],
            finisher=audit.trials[finisher.name].policy if finisher else None,
            arrival=int(finisher.lengths.max()) if finisher else 0,
            longest=max(len(episode) for episode in case.episodes),
            experience=self._experience(case) if portfolio.turn == 0 else (),
            rewinding=audit.rewinding,
            batched=audit.survey.width > 1,
            unstable=any(standing.failure_rate > 0.5 for standing in case.aiming("idle")),
            sparse=_is_sparse(case),
            worthwhile=PLAN_ADDS * portfolio.scale,
            turn=portfolio.turn,
        )

    def _experience(self, case: Case) -> list[Episode]:
        """Varied episodes to fit regulators to, and some that reach the goal."""
        successes = [episode for episode in case.episodes if episode.succeeded]
        wandered = list(map(case.goal.label, self.audit.wandered))
        return wandered and [*wandered, *successes[:: len(successes) // 20 + 1]]

    def _publish(self) -> None:
        """Each search's leader joins the evidence under the search's name, unless it is there already."""
        trials, listed = dict(self.fixed), set(self.fixed.values())
        for name, portfolio in self.portfolios.items():
            if (leader := portfolio.leader) not in listed:
                listed.add(leader)
                search = portfolio.search
                described = f"{leader.behaviour.description}; the best found for {search.purpose}"
                behaviour = replace(leader.behaviour, name=name, aim=search.aim, description=described)
                trials[name] = Trial(behaviour, leader.policy)
        for partner in (
            each for portfolio in self.portfolios.values() for each in portfolio.partners(listed)
        ):
            if not any(_same(partner, trial) for trial in trials.values()):
                trials[partner.behaviour.name] = partner
        self.audit.trials = trials
        ran = [portfolio for portfolio in self.portfolios.values() if portfolio.turn]
        self.audit.note(gaining={portfolio.search.aim: portfolio.gaining for portfolio in ran})

    def _show(self, case: Case, open_: list[Portfolio]) -> None:
        if case.goal.known:
            best = f"best success rate {percent(max(s.success_rate for s in case.standings.values()))}"
        else:
            best = f"best return {number(case.best.value)}"
        purposes = " and ".join(portfolio.search.purpose for portfolio in open_[:2])
        turns = max(portfolio.turn for portfolio in self.portfolios.values())
        self.audit.progress(f"searching for {purposes}; {best}", 0.85 - 0.5 * 0.7**turns)


def _is_sparse(case: Case) -> bool:
    """Running costs aside, which lead nowhere."""
    random, guiding = case.one("random"), [term.name for term in case.terms.values() if term.role != "cost"]
    paid = sum((random.paid(name) for name in guiding), np.zeros(1)) if random else np.zeros(1)
    return bool(np.unique(paid, return_counts=True)[1].max() >= SPARSE * len(paid))


def _same(first: Trial, second: Trial) -> bool:
    return np.array_equal(first.behaviour.episodes[0].actions, second.behaviour.episodes[0].actions)
