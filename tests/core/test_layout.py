from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from neo_tui.core.view.ascii import to_ascii
from neo_tui.core.view.layout import fit, line_width, plain, wrap
from neo_tui.core.view.model import Tone
from neo_tui.core.view.parts import field, ratio_bar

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
