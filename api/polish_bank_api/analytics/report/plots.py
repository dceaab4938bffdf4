"""The report's plots, as SVG images that go inside its page."""

import base64
import io
from collections import Counter
from datetime import datetime, time, timedelta

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from polish_bank_api.analytics.report.figures import PlayReport, Rate, Unit

GREEN, GREY, BAND = "#17563c", "#56605c", "#d5e5dc"
MAX_PLOTS = 6  # of one kind; the tables have every unit
_STYLE = {"axes.spines.top": False, "axes.spines.right": False, "axes.titlelocation": "left", "svg.hashsalt": "report"}


def draw_all(report: PlayReport) -> dict[str, list[dict[str, str]]]:
    """Each kind's images, with their `alt` and `src`."""
    raked = [unit for unit in report.units if unit.rake]
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        return {
            "rake": [_rake(unit, report.zone) for unit in raked[:MAX_PLOTS]],
            "volume": [_volume(unit, report.bucket, report.zone) for unit in report.units[:MAX_PLOTS] if unit.volume],
            "rates": [_running(rate) for rate in [*report.win_rates, *report.edges[:MAX_PLOTS]]],
            "banks": [_lengths(report), _endings(report)] if report.bank_endings else [],
        }


def _count_on(axis: Axis) -> None:
    """Whole numbers only, even where there is just one."""
    axis.set(major_locator=MaxNLocator(6, integer=True, min_n_ticks=1), major_formatter=EngFormatter())


def _axes(title: str, width: float = 5.4) -> Axes:
    axes = Figure((width, 3.1), layout="constrained").subplots()
    axes.set_title(title, fontsize=11)
    return axes


def _image(axes: Axes) -> dict[str, str]:
    svg = io.BytesIO()
    figure = axes.get_figure(root=True)
    if figure:
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return {
        "alt": axes.get_title("left"),
        "src": "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode(),
    }


def _rake(unit: Unit, zone: str) -> dict[str, str]:
    bars = Counter({datetime.combine(each.day, time()): each.rake for each in unit.by_day})
    return _over_time(f"Rake each day, in {unit.unit}", bars, timedelta(days=1), zone)


def _volume(unit: Unit, bucket: str, zone: str) -> dict[str, str]:
    bars = Counter[datetime]()  # when the clocks go back, two hours share a bar
    for each in unit.volume:
        bars[datetime.fromisoformat(each.local_start).replace(tzinfo=None)] += each.staked
    return _over_time(f"Staked each {bucket}, in {unit.unit}", bars, timedelta(**{f"{bucket}s": 1}), zone)


def _over_time(title: str, bars: Counter[datetime], width: timedelta, zone: str) -> dict[str, str]:
    """The times are those that a clock in the zone shows. A day's bar stands over its date, and others begin there."""
    axes, starts, is_daily = _axes(title), np.array(sorted(bars)), width == timedelta(days=1)
    heights = [float(bars[start]) for start in starts]
    axes.bar(starts, heights, np.array(0.9 * width), align="center" if is_daily else "edge", color=GREEN)
    axes.set_xlim(starts[0] - 2 * width, starts[-1] + 3 * width)
    dates = AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
    labels = ConciseDateFormatter(dates, show_offset=width < timedelta(days=1))  # type: ignore[no-untyped-call]
    if is_daily:
        labels.formats[2] = labels.zero_formats[2] = "%-d %b"
    axes.xaxis.set(major_locator=dates, major_formatter=labels)
    axes.set_ylim(0, 1.05 * max(1, *bars.values()))
    _count_on(axes.yaxis)
    axes.set_xlabel(zone)
    return _image(axes)


def _running(rate: Rate) -> dict[str, str]:
    axes = _axes(
        f"Bank's edge, {rate.pack} cards, in {rate.unit}" if rate.unit else f"Punters' win rate, {rate.pack} cards"
    )
    rounds, exact = [point.rounds for point in rate.running], rate.estimate.exact or 0
    margins = np.array([point.estimate.margin for point in rate.running])
    observed = np.array([point.estimate.observed for point in rate.running])
    axes.fill_between(rounds, exact - margins, exact + margins, color=BAND, label="95% band")
    axes.axhline(exact, color=GREY, linestyle="--", linewidth=1, label=f"exact, {exact:.2%}")
    axes.plot(rounds, observed, color=GREEN, marker="o", markevery=[-1], label=f"observed, {observed[-1]:.2%}")
    reach = 1.25 * max(4 * margins[-1], *abs(observed[len(observed) // 10 :] - exact))
    axes.set(xlabel="Rounds so far", ylim=(max(exact - reach, -2.1 if rate.unit else -0.02), min(exact + reach, 1.05)))
    axes.set_xlim(0, 1.03 * rounds[-1])
    _count_on(axes.xaxis)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(
        frameon=False, fontsize=9, loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2
    )  # clear of the lines
    return _image(axes)


def _lengths(report: PlayReport) -> dict[str, str]:
    axes = _axes("How long banks last")
    lengths, banks = np.array(list(report.bank_lengths)), np.array(list(report.bank_lengths.values()))
    most = int(lengths[np.searchsorted(banks.cumsum(), 0.99 * banks.sum())]) + 1
    edges = np.arange(0, most + most // 60 + 2, most // 60 + 1) - 0.5
    axes.hist(np.minimum(lengths, most), edges.tolist(), weights=banks, color=GREEN, rwidth=0.9)
    axes.set(xlabel="Rounds (the last bar has all that are longer)" if lengths[-1] > most else "Rounds", ylabel="Banks")
    _count_on(axes.xaxis)
    _count_on(axes.yaxis)
    return _image(axes)


def _endings(report: PlayReport) -> dict[str, str]:
    axes, total = _axes("How banks end"), sum(report.bank_endings.values())
    bars = axes.barh(
        [reason.replace("_", " ") for reason in report.bank_endings], list(report.bank_endings.values()), color=GREEN
    )
    axes.bar_label(bars, [f"{banks:,} ({banks / total:.1%})" for banks in report.bank_endings.values()], padding=4)
    axes.invert_yaxis()
    axes.margins(x=0.35)
    axes.xaxis.set_visible(False)
    axes.spines["bottom"].set_visible(False)
    return _image(axes)
