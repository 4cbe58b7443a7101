"""Figures of the papers' studies."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from cutline.charts.figures import COLOURS, label, panels


def pilot_size_figure(
    lengths: Sequence[int], ours: Mapping[int, list[float]], paper: Mapping[int, list[float]]
) -> Figure:
    """Rudner & Guo's Figure 1: accuracy by test length for each size of pilot."""
    figure, (left, right) = panels(1, 2)
    right.sharey(left)
    for axes, title, lines in ((left, "Rerun", ours), (right, "Rudner & Guo (2011)", paper)):
        for colour, (pilot, accuracies) in zip(COLOURS, lines.items(), strict=True):
            axes.plot(lengths, accuracies, "o-", color=colour, label=f"{pilot:,}")
        axes.set_xticks(lengths)
        label(axes, title, "Test length", "Share classified correctly")
    left.legend(title="Pilot size", frameon=False)
    return figure
