import pytest
from hypothesis import given
from hypothesis import strategies as st

from neo_tui.core import times
from neo_tui.core.times import HOUR, MINUTE
from neo_tui.core.view.ascii import to_ascii
from neo_tui.core.view.chart import Plot
from neo_tui.core.view.layout import as_text, line_width, plain
from neo_tui.core.view.model import Absence, Chart, Mark, Series, Stretch, Tone
from neo_tui.core.view.parts import Sparkline
from tests.support.neo import NOW

START = NOW - 6 * HOUR
WITH_A_HOLE = [10] * 120 + [0] * 120 + [10] * 120


def chart(values, **more):
    return Chart("Calls", START, MINUTE, [Series("calls", values)], **more)


def drawn(chart, width=80, height=6):
    return [plain(line) for line in Plot(chart, width).lines(height)]


def test_a_chart_in_text_has_a_title_a_scale_and_a_time_axis():
    lines = as_text([chart([37] * 360)]).splitlines()
    assert lines[0] == "Calls"
    assert lines[1].startswith("    40┤")
    assert lines[-1].startswith("     0└┴06:00")


def test_the_axis_follows_the_time_zone_and_dates_its_midnight():
    times.use_zone("Pacific/Auckland")
    try:
        axis = drawn(chart([1] * 360), 120)[-1]
    finally:
        times.use_zone("UTC")
    assert [label.strip("─") for label in axis.split("┴")[1:]] == ["19:00", "20:00", "21:00", "22:00", "23:00", "12-02"]


def test_quiet_and_each_kind_of_absence_look_different_even_in_ascii():
    holes = [[], *([Stretch(START + 2 * HOUR, START + 4 * HOUR, absence)] for absence in Absence)]
    middles = {to_ascii(drawn(chart(WITH_A_HOLE, stretches=stretches))[0])[40] for stretches in holes}
    assert len(middles) == 4


@pytest.mark.parametrize("absence", Absence)
def test_an_absence_is_named_where_it_lies(absence):
    lines = drawn(chart(WITH_A_HOLE, stretches=[Stretch(START + 2 * HOUR, START + 4 * HOUR, absence)]))
    assert f" {absence} " in lines[1]


def test_an_outage_shorter_than_a_column_still_shows():
    assert "×" in drawn(chart([10] * 360, stretches=[Stretch(START + HOUR, START + HOUR + 1, Absence.OUTAGE)]), 30)[0]


def test_a_spike_narrower_than_a_column_still_shows():
    assert drawn(chart([1] * 200 + [100] + [1] * 159), 30)[0].count("█") == 1


def test_a_mark_stands_at_its_time_with_its_label():
    lines = drawn(chart([1] * 360, marks=[Mark(START + 3 * HOUR, "restart")], least_top=10))
    assert lines[0].index("▼restart") == lines[-2].index("┴09:00")


def test_a_part_differs_from_its_whole_without_colour():
    both = Chart("", START, MINUTE, [Series("calls", [8] * 9), Series("failed", [4] * 9, Tone.WARNING)])
    assert [line[-1] for line in drawn(both)[:4]] == ["█", "█", "▓", "▓"]


def test_a_trifling_part_leaves_a_low_bar_its_colour():
    both = Chart("", START, MINUTE, [Series("calls", [1000, 9]), Series("failed", [0, 1], Tone.WARNING)])
    assert Tone.WARNING not in {span.tone for line in Plot(both, 40).lines(5) for span in line}


def test_a_bar_that_is_higher_than_the_scale_ends_in_an_arrow():
    top = drawn(chart([1] * 200 + [9000] + [1] * 159, most_top=4))[0]
    assert top.split() == ["4┤", "↑"]


def test_the_readout_gives_the_time_and_the_value():
    assert plain(Plot(chart([3, 7, None]), 80).readout(1)) == "12-01 06:01  calls 7"


def test_the_readout_calls_a_pruned_period_pruned_and_not_zero():
    pruned = chart([0, 7], stretches=[Stretch(START, START + MINUTE, Absence.PRUNED)])
    assert plain(Plot(pruned, 80).readout(0)) == "12-01 06:00  pruned"


@given(
    st.lists(st.none() | st.floats(-1, 1e12) | st.sampled_from([float("nan"), float("inf")]), max_size=90),
    st.integers(8, 130),
    st.integers(0, 12),
    st.integers(-10, 100),
)
def test_any_chart_stays_printable_and_inside_its_box(values, width, height, minute):
    at = START + minute * MINUTE
    wild = chart(values, marks=[Mark(at, "记\x1b[2J")], stretches=[Stretch(at, at + HOUR, Absence.OUTAGE)])
    plot = Plot(wild, width)
    lines = plot.lines(height, 0 if values else None)
    assert len(lines) == height
    assert all(line_width(line) <= width for line in lines)
    assert all(span.text.isprintable() for line in lines for span in line)


def test_a_sparkline_fills_any_width_and_leaves_nothing_blank():
    assert [plain(Sparkline([0, 1, None, 8])(width)) for width in (2, 4, 8)] == ["▁▆", " ▁ ▆", "  ▁▁  ▆▆"]
