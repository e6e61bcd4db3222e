"""Make figures and legends. Matplotlib is imported only when a plot is drawn."""

from typing import Any


def new_figure(width: float, height: float) -> Any:
    """Return an empty figure that keeps its labels apart."""
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "Plots need matplotlib. Install it with: pip install 'sklearn-aucmlp[plot]'"
        ) from error
    return pyplot.figure(figsize=(width, height), layout="constrained")


def draw_legend(ax: Any, *, on_figure: bool = False, **keywords: Any) -> None:
    """Add a legend of an axes' labelled artists, showing each label literally."""
    lines = [line for line in ax.lines if not line.get_label().startswith("_child")]
    lines = [line for line in lines if line.get_label() != "_nolegend_"]
    lines += [a for a in ax.get_legend_handles_labels()[0] if a not in lines]
    owner = ax.figure if on_figure else ax
    # Matplotlib would drop a label that starts with "_", and read $...$ as a formula.
    legend = owner.legend(lines, ["name"] * len(lines), **keywords)
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(text=line.get_label(), parse_math=False, usetex=False)
