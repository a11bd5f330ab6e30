"""Hand probes to workers within the run's time, and keep the books on what comes back."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.terms import Term
from rewardlint.probes.instances import CannotMake
from rewardlint.probes.lab import Bench, Job, JobResult
from rewardlint.runtime.executors import Executor, JobLost

T = TypeVar("T")

# A job that overruns its time by this much, or by a tenth of a short run's, is taken to hang.
GRACE_SECONDS = 5.0
# Importing an environment's package may be slow, however little time its probe gets.
FEWEST_SECONDS = 3.0
# A worker's first job must also import and make an instance, which may take longer than in the survey.
MAKING_MARGIN = 3
UNHURRIED_SHARE = 0.45


@dataclass(frozen=True)
class Pending(Generic[T]):
    name: str
    future: "Future[JobResult[T]]"
    # The job, for as long as it may be tried once more.
    job: Job[T] | None = None


class Scheduler:
    def __init__(self, executor: Executor, bench: Bench, seconds: float) -> None:
        self.executor, self.bench = executor, bench
        self.deadline = time.monotonic() + seconds
        self.grace = min(GRACE_SECONDS, max(seconds / 10, 1))
        # Where the steps fit the time with room to spare, one job may take more of it.
        self.load_seconds = 0.0
        self.unhurried = False
        self._narrowed = False
        self.steps = 0
        self.terms: dict[str, Term] = {}
        self.paying: frozenset[str] = frozenset()
        self.faults: list[Episode] = []
        self.hurried: list[str] = []
        # By what happened: the probes that it happened to.
        self.lost: dict[str, list[str]] = {}

    @property
    def problems(self) -> list[str]:
        return [f"Lost {', '.join(map(repr, names))}: {what}" for what, names in self.lost.items()]

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def start(
        self, name: str, probe: Callable[..., T], *arguments: Any, time_share: float = 0.2
    ) -> Pending[T]:
        """The job may take this share of the time that is left."""
        time_share = max(time_share, UNHURRIED_SHARE) if self.unhurried else time_share
        seconds = max(self.seconds_left * time_share, min(FEWEST_SECONDS, self.seconds_left / 2))
        if seconds <= 0:
            skipped: Future[JobResult[T]] = Future()
            skipped.set_result(JobResult(None, hurried=True))
            return Pending(name, skipped)
        job = Job(name, probe, self.bench, seconds, arguments, time.time() + self.seconds_left)
        return Pending(name, self._submit(job), job)

    def _submit(self, job: Job[T]) -> "Future[JobResult[T]]":
        making = max(job.bench.make_seconds, self.load_seconds)
        return self.executor.submit(job, job.seconds + self.grace + MAKING_MARGIN * making)

    def finish(self, pending: Pending[T]) -> T | None:
        """None if the job was lost or ran out of time; what the others found is kept."""
        try:
            result = pending.future.result(timeout=max(self.seconds_left + self.grace + 0.5, 0))
        except CannotMake:
            if pending.job is None:
                raise
            # Another worker holds what a process needs only once, such as a port that an import opens.
            if not self._narrowed:
                self._narrowed = True
                self.executor.keep_one()
            return self.finish(Pending(pending.name, self._submit(pending.job)))
        except JobLost as error:
            self.lost.setdefault(str(error), []).append(pending.name)
            return None
        except TimeoutError:
            # Where loading alone outlasts the grace, a new worker is late without being stuck.
            if not pending.future.cancel() and self.load_seconds < self.grace:
                self.lost.setdefault("It had not answered when the time ran out.", []).append(pending.name)
            result = JobResult(None, hurried=True)
        self.steps += result.steps
        self.paying |= result.paying
        self.faults += [result.fault] if result.fault else []
        self.hurried += [pending.name] * result.hurried
        for term in result.terms:
            known = self.terms.setdefault(term.name, term)
            facts = ("reached", "written_to_vary", "is_adjustment", "is_difference")
            self.terms[term.name] = (term if term.reached and not known.reached else known).model_copy(
                update={fact: getattr(known, fact) or getattr(term, fact) for fact in facts}
            )
        return result.value

    def run(self, name: str, probe: Callable[..., T], *arguments: Any, time_share: float = 0.2) -> T | None:
        return self.finish(self.start(name, probe, *arguments, time_share=time_share))
