"""The capstone: model a shop, design its features, learn to run it, and report fairly."""

from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

import vfa_lib as vfa
from vfa_lib.teaching import shop
from vfa_lib.teaching.kinds import Case, Experiment, Function, Written
from vfa_lib.teaching.sets.ch01 import oracle
from vfa_lib.teaching.sets.read import indices, table
from vfa_lib.teaching.sets.slips import given
from vfa_lib.teaching.verdict import Wrong

QUIET, BUSY = 10, 30
LEVELS = shop.SHELF + 1

# Cases


def day_case(rng: Generator, size: int) -> Case:
    stock, demand = int(rng.integers(1, 10 * size + 1)), int(rng.integers(1, 16))
    return {"stock": stock, "crates": int(rng.integers(shop.MOST_CRATES + 1)), "demand": demand}


def ledger_case(rng: Generator, size: int) -> Case:
    days = shop.ledger(size, seed=int(rng.integers(2**32))).steps
    columns = days.state, days.action, days.reward, days.next_state
    return dict(zip(("stock", "crates", "profit", "next_stock"), columns, strict=True))


def scores_case(rng: Generator, size: int) -> Case:
    while True:
        tuning, fresh = 1.0 * rng.integers(20, size=(2, size + 1, size + 1))
        if len(set(tuning.sum(axis=1))) > size:  # no tie for the best step size
            return {"tuning": tuning, "fresh": fresh}


# Right answers


def rms_error(x: Array, v: Array) -> float:
    return vfa.msve(oracle(v), x, vfa.best_fit(oracle(v), x)) ** 0.5


def fits_both_shops(result: Any) -> None:
    x = table(result, LEVELS)
    if x.shape[1] > 6:
        raise Wrong(f"You may use 6 features, and these are {x.shape[1]}.", "too-many-features")
    for demand in QUIET, BUSY:
        v = vfa.optimal_action_values(shop.shop(demand)).max(axis=1)
        if (error := rms_error(x, v)) <= 1:
            continue
        if rms_error(x, np.ones(LEVELS)) > 1e-3:
            cause: str | None = "missing-constant"
        else:
            cause = "features-too-coarse" if len(np.unique(x, axis=0)) < LEVELS / 2 else None
        raise Wrong(f"With a demand of up to {demand}, the best fit is off by {error:.2f}.", cause)


def runs_the_shop_well(result: Any, crates: Array, **_: Array) -> None:
    if np.shape(result) == (LEVELS, shop.MOST_CRATES + 1):
        raise Wrong("This table has a column for each order. Return each row's argmax.")
    orders = indices(result, "orders", shop.MOST_CRATES + 1, most=LEVELS)
    if len(orders) < LEVELS:
        raise Wrong(f"Give an order for each stock from 0 to {shop.SHELF}.")
    # The last owner's habits give away which shop this is.
    name, demand = ("busy", BUSY) if crates.astype(bool).mean() > 0.5 else ("quiet", QUIET)
    if (score := shop.score(demand, orders)) >= 0.8:
        return
    if not orders.any():
        cause: str | None = "short-sighted"
    elif np.count_nonzero(np.diff(orders)) > 6:
        cause = "fitted-to-noise"
    else:
        cause = "ignores-the-state" if len(set(orders)) == 1 else None
    raise Wrong(f"In the {name} shop your policy scores {score:.2f}.", cause)


def fair_report(tuning: Array, fresh: Array) -> tuple[float, float]:
    scores = fresh[tuning.mean(axis=1).argmax()]
    return scores.mean(), scores.std(ddof=1) / np.sqrt(len(scores))


# Mistakes


def sells_what_it_lacks(stock: int, crates: int, demand: int) -> tuple[int, float]:
    tomorrow, profit = shop.day(stock, crates, demand)
    return tomorrow, profit + shop.PRICE * max(demand - stock, 0)


def delivered_early(stock: int, crates: int, demand: int) -> tuple[int, float]:
    full = min(stock + shop.CRATE * crates, shop.SHELF)
    extra = min(full, demand) - min(stock, demand)
    return max(full - demand, 0), shop.day(stock, crates, demand)[1] + shop.PRICE * extra


def endless_shelf(stock: int, crates: int, demand: int) -> tuple[int, float]:
    return max(stock - demand, 0) + shop.CRATE * crates, shop.day(stock, crates, demand)[1]


def always_delivered(stock: int, crates: int, demand: int) -> tuple[int, float]:
    tomorrow, profit = shop.day(stock, crates, demand)
    return tomorrow, profit - shop.DELIVERY * (crates == 0)


def error_times(factor: Any) -> Any:
    return lambda **case: tuple(np.multiply(fair_report(**case), [1, factor(len(case["fresh"].T))]))


EXERCISES = [
    Function(
        "shop_day",
        points=3,
        hints=[
            "First sell: `min(stock, demand)`. Then let the crates arrive.",
            "Try the edges: an empty shelf, a full one, and a day with no order.",
        ],
        cases=day_case,
        sizes=(1, 2, 6),
        repeats=40,
        expected=shop.day,
        mistakes={
            "sold-from-an-empty-shelf": sells_what_it_lacks,
            "delivered-too-soon": delivered_early,
            "state-out-of-range": endless_shelf,
            "fee-without-an-order": always_delivered,
        },
    ),
    Experiment(
        "shop_features",
        points=3,
        hints=[
            "Plot v* first. Is it straight, curved or stepped? Does it pass through 0?",
            "Try chapter 2's polynomials or bumps, with the stock scaled to [−1, 1].",
        ],
        holds=fits_both_shops,
    ),
    Experiment(
        "run_the_shop",
        points=6,
        hints=[
            "A fixed log, made by another policy, and few features: which chapter was that?",
            "`vfa.Transitions` takes these arrays, with `action=crates`. No day is terminal, so "
            "`discount` is an array of 0.95s, and `last` one of falses.",
            "`vfa.lspi(data, x).policy` is a table π[stock, crates]. Take each row's `argmax`.",
        ],
        cases=ledger_case,
        sizes=(QUIET, BUSY),
        seconds=10,
        holds=runs_the_shop_well,
    ),
    Function(
        "fair_report",
        points=2,
        hints=[
            "`tuning` chooses the row, and is then put away. Both numbers come from `fresh`.",
            "The standard error is `std(ddof=1)` over the root of the number of seeds.",
        ],
        cases=scores_case,
        sizes=(1, 2, 3, 5),
        expected=fair_report,
        mistakes={
            "scored-where-tuned": [
                given(fair_report, tuning=lambda case: case["fresh"]),
                given(fair_report, fresh=lambda case: case["tuning"]),
            ],
            "luckiest-seed": given(
                fair_report, tuning=lambda case: case["tuning"].max(axis=1, keepdims=True)
            ),
            "spread-not-error": [error_times(np.sqrt), error_times(lambda n: np.sqrt(n - 1))],
            "spread-too-small": error_times(lambda n: np.sqrt(1 - 1 / n)),
        },
    ),
    Written("shop_report", points=6),
    Written("your_own_problem", points=10),
]
