"""The stage that trains. Importing torch takes as long as a small audit, so it waits for a reason."""

from rewardlint.commands.stages.audit import Audit
from rewardlint.probes.lab import Trial
from rewardlint.runtime.scheduler import Pending
from rewardlint.search.training import train
from rewardlint.verdict.case import Case
from rewardlint.verdict.catalog import rules

TRAINING_STEPS = 14_000
# With less time than this, importing torch would leave none for training.
TRAINING_SECONDS = 12


class Training:
    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self.pending: Pending[list[Trial]] | None = None
        if audit.settings.effort == "thorough" or any("trained" in pair for pair in audit.settings.prefer):
            self.start()

    def start(self) -> None:
        """At most once. It runs beside the other probes."""
        audit, share = self.audit, self.audit.budget.share
        affordable = audit.budget.searchable and audit.scheduler.seconds_left > TRAINING_SECONDS
        if affordable and audit.settings.effort != "quick" and not self.pending:
            steps = int(TRAINING_STEPS * min(4 * share, max(share, 1)))
            self.pending = audit.scheduler.start("training", train, audit.survey.basis, steps, time_share=0.5)

    def start_if_needed(self, case: Case) -> None:
        if not self.pending and any(rule.needs_training(case) for rule in rules().values()):
            self.start()

    def finish(self) -> None:
        if self.pending:
            self.audit.progress("training with PPO", 0.88)
            self.audit.gather([self.pending])
