import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from neo_tui.core.view.ascii import to_ascii
from neo_tui.core.view.layout import fit, lay_out, line_width, plain, wrap
from neo_tui.core.view.model import Column, Listing, Row, Tone
from neo_tui.core.view.parts import field, identifier, ratio_bar
from tests.support.tools import REPOSITORY

texts = st.text(st.sampled_from("ab 记é😀\x1b\n[/]\ud83d\u202e"), max_size=60)


@given(texts, st.integers(0, 40))
def test_a_cell_fills_its_width_exactly_with_printable_text(text, width):
    line = fit(text, width)
    assert line_width(line) == width
    assert all(span.text.isprintable() for span in line)


@given(texts, st.integers(8, 60))
def test_wrapping_loses_nothing_and_never_overflows(text, width):
    lines = wrap(field("Label", text), width)
    assert max(map(line_width, lines)) <= width
    assert "".join(map(plain, lines)).replace(" ", "") == plain(field("Label", text)).replace(" ", "")


@given(texts.map(plain))
def test_ascii_keeps_widths(text):
    assert to_ascii(f"╭{text}█").isascii()
    assert len(to_ascii(text)) == cell_len(text)


def test_a_ratio_is_drawn_against_the_threshold():
    drawn = [plain(ratio_bar(ratio, 0.8, Tone.OK)(10)) for ratio in (None, 0.5, 1.46)]
    assert drawn == ["        │ ", "━━━━━   │ ", "━━━━━━━━│━"]


def test_a_ratio_in_trouble_is_a_solid_bar():
    assert plain(ratio_bar(1.46, 0.8, Tone.WARNING)(10)) == "████████│█"


UUID = "f2c2c85c-da8a-4fdf-98cc-7e1d4b9a59a2"
REASON = "the model refused it three times in a row"


def table(columns, cells, width):
    return plain(lay_out([Listing("", columns, [Row("key", cells)])], width)[-1]).rstrip()


def test_a_number_stays_next_to_its_name_in_a_wide_pane():
    assert table([Column("Tool"), Column("Calls", 5, numeric=True)], ["add_memory", "429"], 200) == "add_memory    429"


@pytest.mark.parametrize(("width", "shown"), [(76, UUID[:8]), (116, UUID)])
def test_an_identifier_is_whole_only_when_the_reason_is(width, shown):
    columns = [Column("Row", 8, wide=36), Column("Reason")]
    assert table(columns, [identifier(UUID), REASON], width) == f"{shown}  {REASON}"


@pytest.mark.parametrize(("width", "shown"), [(45, REASON), (60, f"{REASON}  12:00:00")])
def test_an_extra_column_goes_before_text_is_cut(width, shown):
    assert table([Column("Reason"), Column("At", 8, extra=True)], [REASON, "12:00:00"], width) == shown


@given(st.lists(st.tuples(texts, st.integers(0, 30), st.booleans()), min_size=1, max_size=6), st.integers(0, 120))
def test_a_table_never_overflows(specs, width):
    columns = [Column("Title", size, extra=extra) for _, size, extra in specs]
    lines = lay_out([Listing("", columns, [Row("key", [text for text, _, _ in specs])])], width)
    assert max(map(line_width, lines)) <= width


def test_every_glyph_that_the_views_draw_has_an_ascii_twin():
    folders = (REPOSITORY / "neo_tui" / name for name in ("core", "ui", "topics"))
    source = "".join(path.read_text() for folder in folders for path in folder.rglob("*.py"))
    glyphs = {character for character in source if "\u2010" <= character <= "\u2bff"}
    assert sorted(glyph for glyph in glyphs if to_ascii(glyph) == "?") == []
