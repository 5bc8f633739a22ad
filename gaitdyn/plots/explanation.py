"""The picture of `gaitdyn explain`: the answer, and a row for each part of the method."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure, SubFigure

from gaitdyn.accounts import Account, BandAccount, DynamicsAccount, GestureAccount
from gaitdyn.base.names import UNKNOWN
from gaitdyn.base.paths import Source
from gaitdyn.gallery import Explanation, Identification, Look
from gaitdyn.plots.canvas import draw_strip, legend_label, picture, shortened
from gaitdyn.plots.dynamics import draw_dynamics
from gaitdyn.silhouettes import RATE_HZ, SIZE

_WIDTH_IN = 13
_ANSWER_IN = 1.7  # the height of the answer's row
_LOOKS_IN = 2.0  # the height of the row of looks
_RANKED = 5  # candidates in the answer's row
_LOOKS_DRAWN = 10


def draw_explanation(explanation: Explanation, path: Source | None = None) -> Figure:
    """What `Gallery.explain` found. A colour is one candidate throughout."""
    accounts = explanation.accounts
    heights = [_ANSWER_IN, *(_ROWS[type(each)][1] for each in accounts)]
    if explanation.looks:
        heights.append(_LOOKS_IN)
    with picture(path, _WIDTH_IN, sum(heights)) as figure:
        parts = figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights)[:, 0]
        _draw_answer(parts[0], explanation.identification)
        for part, account in zip(parts[1:], accounts, strict=False):
            _draw_row(part, account)
        if explanation.looks:
            _draw_looks(parts[-1], explanation.identification.ranking[0].name, explanation.looks)
    return figure


def draw_account(account: Account, path: Source | None = None) -> Figure:
    """One row of `draw_explanation`."""
    with picture(path, _WIDTH_IN, _ROWS[type(account)][1]) as figure:
        _draw_row(figure.subfigures(squeeze=False)[0, 0], account)
    return figure


def _draw_row(part: SubFigure, account: Account) -> None:
    part.suptitle(account.title, x=0.005, ha="left", fontweight="bold", fontsize=10)
    _ROWS[type(account)][0](part, account)


def _draw_answer(part: SubFigure, found: Identification) -> None:
    answer = shortened(found.name) if found.name else f"{UNKNOWN}: {found.reason}"
    if found.false_name_chance < 1e-4:
        chance = "under 0.01"
    elif found.false_name_chance < 0.99:
        chance = f"{100 * found.false_name_chance:.2g}"
    else:
        chance = "100"
    title = f"{answer}  (strangers who come as close: {chance}%)"
    part.suptitle(title, x=0.005, ha="left", fontweight="bold", fontsize=12)
    axes = part.subplots()
    ranking = found.ranking[:_RANKED]
    places = range(len(ranking))
    bars = axes.barh(places, [each.score for each in ranking], color=[f"C{n}" for n in places])
    axes.bar_label(bars, fmt="%.3f", padding=3)
    axes.set_yticks(places, [shortened(each.name) for each in ranking])
    axes.set(xlabel=f"score of {found.method}", ylim=(max(len(ranking), 3) - 0.4, -0.6))


def _draw_looks(part: SubFigure, name: str, looks: Sequence[Look]) -> None:
    """The nearest first, and each camera's nearest in the first candidate's colour."""
    title = f"Looks of {shortened(name)}, and the walk's score with each"
    part.suptitle(title, x=0.005, ha="left", fontweight="bold", fontsize=10)
    numbered = sorted(enumerate(looks, start=1), key=lambda each: -(each[1].score or 0))
    panels = part.subplots(1, _LOOKS_DRAWN)
    cameras = set()
    for axes in panels:
        axes.set_axis_off()
    for axes, (number, look) in zip(panels, numbered, strict=False):
        is_nearest = look.score is not None and look.camera not in cameras
        cameras.add(look.camera)
        axes.imshow(look.image[:, 8:56], cmap="Blues" if is_nearest else "gray_r", vmin=0, vmax=1)
        score = "" if look.score is None else f": {look.score:.3f}"
        walks = "1 walk" if len(look.walks) == 1 else f"{len(look.walks)} walks"
        facts = ", ".join(filter(None, [shortened(look.camera), walks]))
        axes.set_title(f"Look {number}{score}\n{facts}", fontsize=8)


def _draw_bands(part: SubFigure, account: BandAccount) -> None:
    body, verdict, everyone = part.subplots(1, 3, sharey=True, width_ratios=[0.5, 1.3, 1.6])
    body.imshow(account.image[:, 8:56], cmap="gray_r")
    body.set(title="This walk", xticks=[], yticks=[4, 20, 34, 46, 60])
    body.set_yticklabels(["head", "chest", "hips", "knees", "feet"])

    first, *others = map(shortened, account.names)
    lead = account.shares[:, 0] - (account.shares[:, 1] if others else 0)
    colours = np.where(lead >= 0, "C0", "C1").tolist()
    verdict.barh(account.rows, lead, 0.8 * SIZE / len(lead), color=colours)
    verdict.axvline(0, color="k", linewidth=0.6)
    against = f", and against (for {others[0]})" if others else ""
    verdict.set(title=f"Bands for {first}{against}", xlabel="lead in score")

    for place, (name, shares) in enumerate(zip(account.names, account.shares.T, strict=True)):
        label = f"{legend_label(name)}: {shares.sum():.3f}"
        everyone.plot(shares, account.rows, ".-", linewidth=0.8 if place else 2, label=label)
    everyone.set(title="What each band adds", xlabel="score", ylim=(SIZE - 0.5, -0.5))
    everyone.legend(title="sum", frameon=False, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def _draw_gestures(part: SubFigure, account: GestureAccount) -> None:
    panels = part.subplot_mosaic("ssiii;vvvvv;01234", height_ratios=[1, 1.2, 1])
    states = range(1, len(account.images) + 1)
    panels["s"].plot(np.arange(len(account.leg_states)) / RATE_HZ, account.leg_states + 1, "k.")
    panels["s"].set(title="Leg state", xlabel="time (s)", yticks=states)
    draw_strip(panels["i"], list(account.images), "Energy halation images of states 1 to 5")

    votes = panels["v"]
    width = 0.8 / len(account.names)
    for place, name in enumerate(account.names):
        heights = [*account.votes[place], account.outputs[place]]
        lefts = np.arange(len(heights)) - 0.4 + width * place
        label = f"{legend_label(name)}: {account.outputs[place]:.3f}"
        votes.bar(lefts, heights, width, align="edge", label=label)
    votes.set_xticks(range(len(states) + 1), [*(f"MLP {state}" for state in states), "ANFIS"])
    votes.set(title="Each MLP's vote, and their combination", ylabel="score")
    votes.margins(y=0.3)
    votes.legend(ncols=len(account.names), frameon=False, loc="upper center", fontsize=8)

    scores = np.linspace(0, 1, 100)
    by_state = zip(account.centres, account.sigmas, account.votes.T, strict=True)
    for state, (centres, sigmas, given) in enumerate(by_state):
        axes = panels[str(state)]
        axes.plot(scores, np.exp(-0.5 * np.square((scores[:, None] - centres) / sigmas)), "0.3")
        axes.vlines(given, 0, 1, [f"C{place}" for place in range(len(given))], linewidth=1)
        axes.set(title=f"Memberships of MLP {state + 1}", xlabel="its vote", ylim=(0, 1.05))


_ROWS: dict[type, tuple[Callable[[SubFigure, Any], None], float]] = {
    BandAccount: (_draw_bands, 2.6),
    DynamicsAccount: (draw_dynamics, 2.7),
    GestureAccount: (_draw_gestures, 6.0),
}
