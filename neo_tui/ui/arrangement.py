"""The container that gives each pane of a screen or a page its place."""

from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

from neo_tui.core.view.placement import Box, Placement, place
from neo_tui.ui.widgets.pane import PaneView


class _Placed(Layout):
    """Lets Textual ask the arrangement where its panes go."""

    name = "placed"

    def arrange(self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True) -> ArrangeResult:
        assert isinstance(parent, Arrangement)
        return [
            WidgetPlacement(Region(*box), NULL_OFFSET, NULL_SPACING, pane) for pane, box in parent.boxes(size).items()
        ]


_PLACED = _Placed()


class Arrangement(Widget):
    """Fills its area with panes, sized by what they hold. `core.view.placement` has the rules."""

    BLANK = True  # the panes cover it, so its own lines need no styling for every repaint

    def __init__(self, *panes: PaneView) -> None:
        super().__init__(*panes)
        self.panes = panes
        self.zoomed: PaneView | None = None
        self._area = Size()
        self._placement = Placement((), [], False)
        self._needs: object = None

    @property
    def layout(self) -> Layout:
        return _PLACED

    def fit(self) -> None:
        """Call this after new content or a change of focus. It costs little if the panes' needs are the same."""
        if self._area and not self.zoomed and self._current_needs() != self._needs:
            before = self._placement
            self._place()
            if self._placement != before:
                self._lay_out_again()

    def zoom(self, pane: PaneView | None) -> None:
        """Give one pane the whole area, or with None show them all again."""
        if pane is not self.zoomed:
            self.zoomed = pane
            self._lay_out_again()

    def _lay_out_again(self) -> None:
        # Textual keeps a container's layout until one of its children asks for a new one.
        for pane in self.panes[:1]:
            pane.refresh(layout=True, repaint=False)

    def boxes(self, area: Size) -> dict[PaneView, Box]:
        if self.zoomed:
            self.zoomed.join(above=False, below=False)
            return {self.zoomed: Box(0, 0, *area)}
        if area != self._area:
            self._area, self._placement = area, Placement((), [], False)
            self._place()
        elif self._current_needs() != self._needs:
            self._place()
        _, boxes, is_joined = self._placement
        for pane, box in zip(self.panes, boxes, strict=True):
            pane.join(above=is_joined and box.y > 0, below=is_joined and box.y + box.height < area.height)
        return dict(zip(self.panes, boxes, strict=True))

    def _place(self) -> None:
        claims = [pane.claim(self._area.height) for pane in self.panes]
        self._placement = place(claims, *self._area, self._placement.plan)
        self._needs = self._current_needs()

    def _current_needs(self) -> object:
        claims = (pane.claim(self._area.height) for pane in self.panes)
        return [
            (claim.good_width, claim.full_width, claim.demand(box.width))
            for claim, box in zip(claims, self._placement.boxes, strict=False)
        ]
