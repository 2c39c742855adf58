"""The control that asks for one `Field`. Its kind decides which."""

from collections.abc import Sequence
from typing import Any

from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Checkbox, Label, Select

from neo_tui.core.errors import UsageError
from neo_tui.core.field import Field
from neo_tui.core.text import clean
from neo_tui.ui.widgets.line_input import LineInput


class TickBox(Checkbox):
    """`[x]` or `[ ]`. Textual's own shows an X either way, and tells on from off by colour alone."""

    def __init__(self, label: str, value: bool) -> None:
        super().__init__(_text(label), value, compact=True)

    def render(self) -> Content:
        return Content.assemble("[x] " if self.value else "[ ] ", self.label)


class Control(Horizontal):
    """One row of a dialog: a field's label, and what takes its value."""

    def __init__(self, field: Field, *inputs: Widget, has_label: bool = True) -> None:
        self.field = field
        self.inputs = inputs
        label = Label(_text(field.label or "") if has_label else "")
        super().__init__(label, Vertical(*inputs) if len(inputs) > 1 else inputs[0])

    @property
    def value(self) -> Any:
        """None while nothing is entered. Raises `UsageError` if what is entered cannot be used."""
        raise NotImplementedError


class TextControl(Control):
    """A line of text. A field that can be repeated takes its values with commas between them."""

    def __init__(self, field: Field, value: Any) -> None:
        values = _as_sequence(value) if field.is_repeated else [] if value is None else [value]
        placeholder = field.help.removesuffix(".") + (" (commas between several)" if field.is_repeated else "")
        self.line = LineInput(", ".join(map(field.kind.show, values)), placeholder)
        super().__init__(field, self.line)

    @property
    def value(self) -> Any:
        text, kind = self.line.value.strip(), self.field.kind
        try:
            if self.field.is_repeated:
                return tuple(kind.parse(part.strip()) for part in text.split(",") if part.strip()) or None
            return kind.parse(text) if text else None
        except UsageError as error:
            raise UsageError(f"{self.field.label}: {error}") from None


class SwitchControl(Control):
    def __init__(self, field: Field, value: Any) -> None:
        self._box = TickBox(field.label or "", bool(value))
        super().__init__(field, self._box, has_label=False)

    @property
    def value(self) -> bool:
        return self._box.value


class ChoiceControl(Control):
    """One of the kind's choices. A field without a default can also be left unchosen."""

    def __init__(self, field: Field, value: Any) -> None:
        choices = field.kind.choices
        self._select = Select(
            [(_text(choice), choice) for choice in choices],
            prompt="Choose one" if field.is_required else "Any",
            allow_blank=field.default is None,
            value=value if value in choices else Select.NULL,
            compact=True,
        )
        super().__init__(field, self._select)

    @property
    def value(self) -> str | None:
        return self._select.selection


class ChoicesControl(Control):
    """Any number of the kind's choices."""

    def __init__(self, field: Field, value: Any) -> None:
        chosen = _as_sequence(value)
        self._boxes = {each: TickBox(each, each in chosen) for each in field.kind.choices}
        super().__init__(field, *self._boxes.values())

    @property
    def value(self) -> tuple[str, ...] | None:
        return tuple(choice for choice, box in self._boxes.items() if box.value) or None


def control_for(field: Field, value: Any) -> Control:
    if field.kind.json_type is bool:
        return SwitchControl(field, value)
    if field.kind.choices:
        return ChoicesControl(field, value) if field.is_repeated else ChoiceControl(field, value)
    return TextControl(field, value)


def _text(label: str) -> Content:
    """A plain string would be parsed as markup."""
    return Content(clean(label))


def _as_sequence(value: Any) -> Sequence[Any]:
    if isinstance(value, list | tuple):
        return value
    return [] if value is None else [value]
