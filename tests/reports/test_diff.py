import io

from rich.console import Console

from rewardlint.reports.diff import compare, print_difference


def changed(record, **changes):
    return record.model_copy(update=changes)


def test_a_report_does_not_differ_from_itself(samples):
    report = samples.report(samples.flawed(), samples.flawed("near"))
    for target in compare(report, report).targets:
        assert len(target.kept) == 1
        assert not (target.new or target.fixed or target.shares or target.flips or target.verdicts)


def test_a_repair_shows_as_a_fix_a_share_and_a_flip(samples):
    old = samples.flawed()
    idle, finish, pace = old.behaviours
    new = samples.sound(
        target="my_env:Repaired",
        behaviours=(idle, finish, changed(pace, value=-5, interval=(-6, -4))),
        terms=(changed(old.terms[0], share=0.1), *old.terms[1:]),
    )
    difference = compare(samples.report(old), samples.report(new))
    (target,) = difference.targets
    assert target.fixed == old.findings
    assert [(flip.winner, flip.loser) for flip in target.flips] == [("finish", "pace")]
    console = Console(width=80, file=io.StringIO())
    print_difference(difference, console)
    rows = [" ".join(line.split()) for line in console.file.getvalue().splitlines()]
    assert {"closer 60% 10%", "finish pace 16.3 < 39.7 16.3 > -5", "reward-loop failed passed"} <= set(rows)
    assert rows[-1] == "0 new findings, 1 fixed, 0 still there"


def test_a_finding_is_new_if_it_got_worse_and_not_if_it_moved(samples):
    (error,) = samples.flawed().findings
    warned = samples.report(samples.flawed(findings=[changed(error, severity="warning", line=3)]))
    failed = samples.report(samples.flawed())
    assert compare(warned, failed).new_findings == (error,)
    assert compare(failed, warned).new_findings == ()


def test_a_symptom_that_outlives_its_cause_is_not_new(samples):
    old = samples.flawed()
    new = samples.flawed(findings=[changed(old.findings[0], rule="goal-mismatch", symptoms=())])
    assert compare(samples.report(old), samples.report(new)).new_findings == ()


def test_a_finding_is_not_fixed_by_not_looking(samples):
    old = samples.report(samples.flawed())
    for new in (samples.sound(rules={"reward-loop": "inconclusive"}), samples.broken()):
        (target,) = compare(old, samples.report(new)).targets
        assert (len(target.fixed), len(target.unconfirmed)) == (0, 1)


def test_targets_are_paired_by_name(samples):
    old = samples.report(samples.flawed(target="a"), samples.flawed(target="b"))
    new = samples.report(samples.flawed(target="c"), samples.flawed(target="a"))
    counts = [(each.target, len(each.new), len(each.unconfirmed)) for each in compare(old, new).targets]
    assert counts == [("c", 1, 0), ("a", 0, 0), ("b", 0, 1)]


def test_a_swap_within_noise_is_no_flip(samples):
    def ranked(*values):
        pairs = zip(samples.flawed().behaviours, values, strict=False)
        return samples.report(
            samples.sound(behaviours=[changed(each, value=at, interval=(0, 3)) for each, at in pairs])
        )

    assert compare(ranked(1, 2), ranked(2, 1)).targets[0].flips == ()
