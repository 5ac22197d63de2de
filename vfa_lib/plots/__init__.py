"""Pictures. A `Panel` holds marks and shows itself in a notebook; `row` and `grid` join several."""

from .. import reference as _reference
from . import style
from .figures.approximation import error_bowl, features, shapes, spread
from .figures.control import cost_to_go, driving, episode_curves
from .figures.divergence import (
    eigenvalues,
    error_curves,
    largest_q,
    mspbe_paths,
    one_weight,
    preference,
    projection,
    recent_returns,
    spiral_paths,
    three_errors,
    weight_paths,
)
from .figures.dqn import dqn_training, greedy_returns, predictions, promises, shares
from .figures.least_squares import (
    balance_times,
    balancing,
    chain_policies,
    chain_values,
    growth,
    pendulum_policy,
    race,
    replaying,
)
from .figures.machines import acrobot, cart_pole, playing
from .figures.own_problems import lake, q_errors
from .figures.prediction import (
    error_split,
    fixed_point_errors,
    learning_curves,
    traces,
    values,
    visits,
    weighted_errors,
    weights,
)
from .figures.studies import study
from .layout import Animation, Grid, animation, grid, row
from .marks import (
    Area,
    Arrows,
    Band,
    Bars,
    Contours,
    Heat,
    Level,
    Line,
    Lines,
    Mark,
    Note,
    Points,
    Shape,
    stacked,
)
from .panel import Panel
from .raster import Picture
from .style import shades

__all__ = [
    "Animation",
    "Area",
    "Arrows",
    "Band",
    "Bars",
    "Contours",
    "Grid",
    "Heat",
    "Level",
    "Line",
    "Lines",
    "Mark",
    "Note",
    "Panel",
    "Picture",
    "Points",
    "Shape",
    "acrobot",
    "animation",
    "balance_times",
    "balancing",
    "cart_pole",
    "chain_policies",
    "chain_values",
    "cost_to_go",
    "dqn_training",
    "driving",
    "eigenvalues",
    "episode_curves",
    "error_bowl",
    "error_curves",
    "error_split",
    "features",
    "fixed_point_errors",
    "greedy_returns",
    "grid",
    "growth",
    "lake",
    "largest_q",
    "learning_curves",
    "mspbe_paths",
    "one_weight",
    "pendulum_policy",
    "playing",
    "predictions",
    "preference",
    "projection",
    "promises",
    "q_errors",
    "race",
    "recent_returns",
    "replaying",
    "row",
    "shades",
    "shapes",
    "shares",
    "spiral_paths",
    "spread",
    "stacked",
    "study",
    "style",
    "three_errors",
    "traces",
    "values",
    "visits",
    "weight_paths",
    "weighted_errors",
    "weights",
]

_reference.describe_all("plots", globals())
