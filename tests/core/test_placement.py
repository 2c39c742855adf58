from hypothesis import given
from hypothesis import strategies as st

from neo_tui.core.view.placement import Claim, Demand, place, share


def pane(lines, width=70, **more):
    return Claim(width, width, lambda _: Demand(min(lines, 2), lines, lines, **more))


panes = st.lists(st.builds(pane, st.integers(1, 80), st.integers(20, 130)), min_size=1, max_size=7)
sizes = st.sampled_from([(80, 21), (120, 37), (200, 52), (30, 4)])


@given(panes, sizes)
def test_the_panes_cover_each_cell_once(claims, size):
    boxes = place(claims, *size).boxes
    cells = [(x + dx, y + dy) for x, y, width, height in boxes for dx in range(width) for dy in range(height)]
    assert sorted(cells) == [(x, y) for x in range(size[0]) for y in range(size[1])]


@given(st.lists(st.integers(1, 60), min_size=1, max_size=8), st.integers(0, 60))
def test_no_pane_hides_lines_while_one_above_or_below_it_is_blank(wants, room):
    heights = share([Demand(1, wanted, wanted + 2) for wanted in wants], room)
    spare = [height - wanted for height, wanted in zip(heights, wants, strict=True)]
    assert min(spare) >= 0 or max(spare) <= 0


def test_panes_stand_side_by_side_where_there_is_room():
    assert [box.x for box in place([pane(30), pane(30)], 200, 52).boxes] == [0, 100]


def test_panes_are_stacked_where_there_is_not():
    assert [box.x for box in place([pane(30), pane(30)], 120, 37).boxes] == [0, 0]


def test_short_panes_share_a_band_and_leave_the_rest_to_a_long_one():
    boxes = place([pane(2), pane(3), pane(200)], 200, 52).boxes
    assert [box.height for box in boxes] == [5, 5, 47]


def test_eight_panes_on_a_small_screen_each_show_a_line():
    placement = place([pane(5)] * 8, 80, 21)
    assert placement.is_joined
    assert min(box.height for box in placement.boxes) == 2


def test_a_pane_in_trouble_gets_more_of_a_short_screen():
    calm, troubled = place([pane(50), pane(50, weight=2)], 80, 21).boxes
    assert troubled.height == 2 * calm.height


def test_the_pane_that_comes_first_gets_its_least_however_many_there_are():
    first = Claim(80, 80, lambda _: Demand(8, 8, 8, comes_first=True))
    assert place([first, *[pane(5)] * 10], 80, 21).boxes[0].height == 9


def test_one_more_row_moves_nothing_while_there_is_room_to_spare():
    assert place([pane(3), pane(1)], 120, 37) == place([pane(3), pane(2)], 120, 37)
