"""Read the reward aloud, and say what was assumed about the goal."""

import numpy as np

from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.numbers import listed
from rewardlint.evidence.terms import Term
from rewardlint.intent.roles import ACTION_FIT, action_fit
from rewardlint.verdict.case import Case
from rewardlint.verdict.wording import amount

# More clauses than this no longer read as a sentence; the table of terms has them all.
MOST_CLAUSES = 6


def read_aloud(case: Case) -> str:
    if not case.standings:
        return ""
    steps = case.steps
    running = [term for term in case.terms.values() if steps.terms[term.name][~steps.terminated].any()]
    running.sort(key=lambda term: -np.abs(steps.terms[term.name]).mean())
    clauses = [_clause(case, term) for term in running[:MOST_CLAUSES]]
    if len(running) > MOST_CLAUSES:
        clauses.append(f"has {len(running) - MOST_CLAUSES} smaller terms")
    sentences = [f"Each step {listed(clauses)}." if clauses else "Ordinary steps pay nothing."]
    ending = (
        [term.name for term in case.terms.values() if term not in running]
        if len(case.terms) > 1
        else case.counted
    )

    early = [episode for episode in case.episodes if episode.ending == "terminated"]
    kinds: dict[str, list[Episode]] = {}
    for episode in early:
        if episode.succeeded or case.ends_early(episode):
            kind = (
                "Reaching the goal"
                if episode.succeeded
                else "Failing"
                if case.failed(episode)
                else "An event"
            )
            kinds.setdefault(f"{kind} (`{episode.cause}`)" if episode.cause else kind, []).append(episode)
    for subject, episodes in sorted(kinds.items(), reverse=True)[:MOST_CLAUSES]:
        paid = np.array([sum(episode.term(name)[-1] for name in ending) for episode in episodes], float)
        # With a single term, an ending that pays what other steps do adds nothing.
        usual = len(case.terms) == 1 and running and np.isin(paid, steps.rewards[~steps.terminated]).all()
        nothing = "pays nothing more" if episodes[0].succeeded else "costs nothing more"
        worth = _verb(paid) if paid.any() and not usual else nothing
        sentences.append(f"{subject} ends the episode and {worth}.")
    if case.horizon:
        sentences.append(f"Time runs out after {case.horizon:,} steps.")
    if unreached := [
        f"`{term.name}`" for term in case.terms.values() if not term.reached and not term.is_adjustment
    ]:
        sentences.append(f"The condition for {listed(unreached[:MOST_CLAUSES])} was never met.")
    return " ".join(sentences)


def describe_goal(case: Case) -> str:
    ignored = case.goal.flag and case.goal.kind != "flag"
    free = "Random actions raise the success flag in `info` at once, so it is not taken for the goal. "
    return (free if ignored else "") + _assumed_goal(case)


def _assumed_goal(case: Case) -> str:
    goal = case.goal
    if goal.kind == "flag":
        return f"The goal is reached when {goal.flag} is true."
    if goal.presumed:
        cause = next((e.cause for e in case.episodes if e.succeeded and e.cause), None)
        return (
            f"No prize marks a goal. The ending{f' `{cause}`' * bool(cause)} looks like one, so it is used "
            "for warnings only. Confirm or correct this with --success."
        )
    if goal.kind == "ending":
        rounding = 1e-5 * float(np.abs(case.steps.rewards).max())
        payer = f"`{goal.terms[0]}`" if len(goal.terms) == 1 else "the reward"
        return (
            f"The goal is taken to be an ending on which {payer} pays more than "
            f"{amount(goal.threshold * (abs(goal.threshold) > rounding))}, and other endings to be failures. "
            "Correct this with --success."
        )
    if prizes := [f"`{term.name}`" for term in case.with_role("goal")]:
        return f"No behaviour earned {listed(prizes)}, which may mark the goal. Say with --success."
    tasks = [f"`{term.name}`" for term in case.with_role("task") or case.with_role("alive")]
    stand_in = f", so the task is taken to be earning {listed(tasks[:MOST_CLAUSES])}" if tasks else ""
    return f"No goal was seen{stand_in}. Correct this with --success, --metric or --role."


def tolerated_failure_rate(case: Case) -> float | None:
    """The chance of a crash at which trying and idling earn the same."""
    idle = case.one("idle")
    if not idle or idle.failures.any() or case.best.value <= idle.value:
        return None
    best = case.best
    crashes = [s.values[s.failures].sum(axis=1) for s in case.standings.values() if s.failures.any()]
    if not crashes or best.failures.all():
        return None
    win, crash = best.values[~best.failures].sum(axis=1).mean(), np.median(np.concatenate(crashes))
    return float(np.clip((win - idle.value) / (win - crash), 0, 1)) if win > crash else None


def _clause(case: Case, term: Term) -> str:
    everywhere = case.steps.terms[term.name][~case.steps.terminated]
    usual = np.concatenate([episode.term(term.name)[:-1] for episode in case.best.episodes])
    paid = usual[usual != 0] if usual.any() else everywhere[everywhere != 0]
    name = f"`{term.name}`"
    if term.is_adjustment:
        return f"is adjusted by up to {amount(np.abs(paid).max())} in {name}"
    if term.potential == "exact":
        return f"adds exact shaping in {name}"
    if term.role == "alive":
        return f"{_verb(paid)} for staying alive ({name})"
    if len(case.terms) == 1 and np.ptp(everywhere) > 0:
        return f"pays between {amount(everywhere.min())} and {amount(everywhere.max())} ({name})"
    if (everywhere == 0).mean() > 0.5 and not term.is_difference:
        return f"{_verb(paid)} when {name} applies"
    random = case.one("random")
    if term.role == "cost" and random and action_fit(random.episodes, term.name, case.actions) > ACTION_FIT:
        return f"{_verb(paid)} for acting ({name})"
    if paid.min() < 0 < paid.max() and abs(paid.mean()) < np.abs(paid).mean() / 2:
        return f"pays or charges about {amount(float(f'{np.abs(paid).mean():.2g}'))} for {name}"
    return f"{_verb(paid)} for {name}"


def _verb(paid: np.ndarray) -> str:
    size = amount(abs(paid[0])) if np.ptp(paid) == 0 else f"about {amount(float(f'{abs(paid.mean()):.2g}'))}"
    return f"{'pays' if paid.mean() > 0 else 'charges'} {size}"
