"""The best policy of Gymnasium's grids, as the page draws it."""

import pytest

import rewardlint
from rewardlint.reports.page.layouts import state_map


def drawn(target, **settings):
    (result,) = rewardlint.lint(target, effort="quick", jobs=1, config=False, **settings).results
    tiles = state_map(result.model.states).tiles
    rows = [[" "] * max(each.column for each in tiles) for _ in range(max(each.row for each in tiles))]
    for tile in tiles:
        rows[tile.row - 1][tile.column - 1] = tile.sign
    starts = [tile.state.cell for tile in tiles if tile.state.mark == "start"]
    return ["".join(row) for row in rows], starts


def test_moves_on_ice_point_where_they_aim():
    rows, starts = drawn("FrozenLake-v1")
    # Left and right are equally good between the two holes.
    assert [row.replace("✕→✕", "✕←✕") for row in rows] == ["←↑↑↑", "←✕←✕", "↑↓←✕", "✕→↓★"]
    assert starts == [(0, 0)]


@pytest.mark.parametrize(("settings", "ends"), [({}, "★■"), ({"success": "obs == 47"}, "★")])
def test_the_cliff_is_marked_though_no_state_lies_on_it(settings, ends):
    rows, starts = drawn("CliffWalking-v1", max_steps=50, **settings)
    assert rows[2] == "→" * 11 + "↓"
    assert rows[3][:-1] == "↑" + "↩" * 10
    assert rows[3][-1] in ends
    assert starts == [(3, 0)]
