"""Value function approximation: problems, approximators, learners and exact answers."""

# ruff: noqa: F401
from .approximators.bases import boyan_features, fourier, polynomial, rbf
from .approximators.custom import features
from .approximators.features import Features
from .approximators.network import network
from .approximators.tiles import state_aggregation, table_lookup, tile_coding
from .exact.action_values import action_values, optimal_action_values
from .exact.bellman import msbe, mspbe
from .exact.errors import best_fit, msve
from .exact.fixed_points import error_split, n_step_fixed_point, td_fixed_point, td_system
from .exact.stability import expected_update
from .exact.values import state_distribution, true_values
from .experience import sample, stream
from .experiments import sweep
from .learners.control import (
    forward_sarsa,
    greedy_gq,
    mc_control,
    q_learning,
    sarsa,
    true_online_sarsa,
)
from .learners.dqn import dqn
from .learners.forward import gradient_mc, n_step_td, offline_lambda_return
from .learners.gradient_td import gtd2, tdc
from .learners.lspi import lspi, lstdq
from .learners.lstd import lsmc, lstd
from .learners.off_policy import emphatic_td, residual_gradient
from .learners.oracle import gradient_descent, sgd
from .learners.replay import replay_mc, replay_td, state_value_pairs
from .learners.run import Run
from .learners.step_size import decaying
from .learners.td import td0, td_lambda, true_online_td
from .machine.jit import compiled, interpreted
from .problems.acrobot import acrobot
from .problems.base import Problem
from .problems.batch import chain_walk, inverted_pendulum, pendulum_features, policy_cycle
from .problems.chatter import gordon, gordon_features, mismatch, mismatch_features
from .problems.classic import cart_pole, mountain_car
from .problems.counterexamples import baird, spiral, w_to_2w
from .problems.custom import box, problem
from .problems.finite import finite_mdp
from .problems.gym import from_gymnasium
from .problems.walks import boyan_chain, random_walk, ring
from .results import Results
from .transitions import Transitions
