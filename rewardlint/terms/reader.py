"""Read the terms after each step, in the way that was chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rewardlint.evidence.terms import Term
from rewardlint.terms.flow.layers import GYMNASIUM, Flow, Signature, follow, layers_of
from rewardlint.terms.logged import DECLARED_KEY, SCALARS, Logged, balance, number
from rewardlint.terms.outline.outline import why_whole
from rewardlint.terms.patch import inner_step, patch, unpatch
from rewardlint.terms.trace.tracer import Tracer

TOTAL = "reward"


@dataclass(frozen=True)
class Method:
    """How a reward is split: by tracing its code, by what it logs, or not at all."""

    terms: tuple[Term, ...]
    is_traced: bool = False
    # The source can tell endings apart, whether or not it gives the terms.
    traces_endings: bool = False
    logged: Logged | None = None
    # Traced terms that turned out to be logged, by the names that the code gave them.
    renamed: dict[str, str] = field(default_factory=dict)


class Watch:
    """Starts tracing at an environment's next step, when `reset` has made all that `step` uses."""

    def __init__(
        self, env: Any, *, terms: bool = True, endings: bool = False, signature: Signature = GYMNASIUM
    ) -> None:
        self.flow: Flow | None = None
        self.tracer: Tracer | None = None
        self.failure: Exception | None = None
        self._env, self._is_waiting = env, True
        self._signature = signature
        self._objection: str | None = None
        self._wanted = {"terms": terms, "endings": endings}

        def step(_: Any, *args: Any, **named: Any) -> Any:
            # The caller may keep this bound method, and call it again.
            if self._is_waiting:
                self._begin()
            return inner_step(env, signature.method)(env, *args, **named)

        try:
            members: dict[str, Any] = {signature.method: step}
            patch(env, **members)
        except Exception as failure:  # A class that refuses to be subclassed.
            self.failure, self._is_waiting = failure, False

    def _begin(self) -> None:
        self.stop()
        try:
            self.flow = follow(self._env, self._signature)
            self.tracer = Tracer(self._env, self.flow, **self._wanted)
        except Exception as failure:  # Code that cannot be followed must still run, unsplit.
            self.flow, self.failure = None, failure

    def stop(self) -> None:
        if self._is_waiting:
            unpatch(self._env, self._signature.method)
        self._is_waiting = False
        if self.tracer:
            self.tracer.detach()

    def distrust(self, why: str) -> None:
        self._objection = why

    @property
    def obstacle(self) -> str | None:
        """Why the source is of no use, as the start of a sentence."""
        if self.flow and self.flow.layers[0].start is None and len(self.flow.layers) == 1:
            why = "No source could be read for {}"
        elif self.failure:
            why = f"The source of {{}} could not be followed ({type(self.failure).__name__})"
        else:
            why = self._objection or ""
        return why.format(type(layers_of(self._env)[0]).__name__) if why else None

    def remarks(self, terms: tuple[Term, ...], *, is_logged: bool) -> tuple[str, ...]:
        """What a report should say of how these terms were found."""
        if obstacle := self.obstacle:
            outcome = "its terms are those that it reports" if is_logged else "the reward is one term"
            return (f"{obstacle}, so {outcome}.",)
        is_whole = sum(not term.is_adjustment for term in terms) == 1 and not is_logged
        if is_whole and self.tracer and (why := why_whole(self.tracer.outline)):
            return (f'The reward is one term: {why}. If it has parts, list them in info["{DECLARED_KEY}"].',)
        return ()


class TermReader:
    def __init__(self, method: Method, watch: Watch | None) -> None:
        self._method, self._endings = method, watch
        self._watch = watch if method.is_traced else None
        self._paid: set[str] = set()

    def detach(self) -> None:
        if self._endings:
            self._endings.stop()

    def read(self, reward: Any, info: Mapping[str, Any]) -> dict[str, float]:
        """Each term's signed part in the step just taken. They always add up to the reward."""
        total = float(reward) if type(reward) in SCALARS else number(reward)
        if self._watch and (tracer := self._watch.tracer):
            return balance(self.rename(tracer.parts()), total)
        if logged := self._method.logged:
            parts = logged.parts(reward, info)
            if not self._paid.issuperset(parts):
                self._paid.update(name for name, value in parts.items() if value)
            return balance(parts, total)
        return balance({}, total) if self._method.is_traced else {TOTAL: total}

    def rename(self, parts: dict[str, float]) -> dict[str, float]:
        names = self._method.renamed
        return {names.get(name, name): value for name, value in parts.items()} if names else parts

    def ending_cause(self) -> str | None:
        """The condition in the source that made the last step terminate, where it can be told."""
        tracer = self._endings and self._endings.tracer
        return tracer.ending_cause() if tracer else None

    def terms(self) -> tuple[Term, ...]:
        """Every term known so far, reached or not."""
        planned = {term.name: term for term in self._method.terms}
        reached = self._paid
        if self._watch and self._watch.tracer:
            traced = {self._method.renamed.get(n, n): t for n, t in self._watch.tracer.terms().items()}
            planned |= {name: term for name, term in traced.items() if name not in planned}
            reached = {name for name, term in traced.items() if term.reached}
        first = self._method.terms[0]
        for name in sorted(reached - set(planned)):
            planned[name] = Term(name=name, source=first.source, file=first.file, line=first.line)
        return tuple(
            t.model_copy(update={"reached": t.reached or name in reached}) for name, t in planned.items()
        )
