"""The charts that the benchmarks draw for the docs."""

import altair as alt
import polars as pl
from common import IMAGES

COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#666666"]


def save(chart: alt.TopLevelMixin, name: str) -> None:
    IMAGES.mkdir(parents=True, exist_ok=True)
    styled = chart.configure_title(anchor="start").configure_axis(gridColor="#eeeeee")
    styled.configure_legend(orient="top", title=None).save(IMAGES / name, scale_factor=1.5)


def speed_ups(points: pl.DataFrame, subtitle: list[str]) -> alt.TopLevelMixin:
    """A bar for each `workload`'s `speed_up` over its `peer`, with a `label` at its end."""
    low, high = min(1, *points["speed_up"]), 2.5 * max(points["speed_up"])
    base = alt.Chart(points).encode(
        x=alt.X("speed_up:Q", title="times as fast as the fastest peer (log scale)")
        .scale(type="log", domain=[low, high], nice=False)
        .axis(values=[1, 2, 5, 10, 20, 50, 100, 200, 500, 1000], labelExpr="datum.value + 'x'"),
        y=alt.Y("workload:N", title=None)
        .sort(points.sort("speed_up", descending=True)["workload"].to_list())
        .axis(labelLimit=300, ticks=False),
    )
    peer = alt.Color("peer:N").scale(range=[*COLORS, "#56b4e9", "#d55e00"]).legend(columns=3)
    bars = base.mark_bar().encode(x2=alt.datum(1), color=peer)
    labels = base.mark_text(align="left", dx=4).encode(text="label:N")
    title = alt.Title("Counting closed itemsets on one core", subtitle=subtitle)
    return alt.layer(bars, labels).properties(title=title, width=460, height=alt.Step(17))


def curves(points: pl.DataFrame, title: str, x: str, y: str) -> alt.TopLevelMixin:
    """A panel for each `data`, and in it a line for each `series`, with `y` on a log scale.

    A point that is `stopped` is a lower bound, and is drawn as a triangle.
    """
    order = points["series"].unique(maintain_order=True).to_list()
    base = alt.Chart(points).encode(
        x=alt.X(f"{x}:Q").axis(tickCount=5),
        y=alt.Y(f"{y}:Q").scale(type="log").axis(format="~s" if y != "seconds" else "~g"),
        color=alt.Color("series:N").scale(domain=order, range=COLORS),
    )
    shape = alt.Shape("stopped:N").scale(domain=[False, True], range=["circle", "triangle-up"])
    marks = base.mark_point(filled=True, opacity=1, size=50).encode(shape=shape.legend(None))
    note = "A triangle is one or more runs stopped at that time." if points["stopped"].any() else ""
    panels = points["data"].unique(maintain_order=True).to_list()
    chart: alt.FacetChart = (
        alt.layer(base.mark_line(), marks)
        .properties(width=300, height=200)
        .facet(alt.Facet("data:N", title=None, sort=panels), columns=2)
        .resolve_scale(x="independent", y="independent")
        .properties(title=alt.Title(title, subtitle=note))
    )
    return chart
