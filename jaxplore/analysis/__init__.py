"""Evaluation, tables and figures. Each takes run folders, or what `train` returned. See docs/analysis.md."""

from jaxplore.analysis.action_kinds import action_bonuses, actions
from jaxplore.analysis.animation import render
from jaxplore.analysis.comparison import aggregates, compare, profiles
from jaxplore.analysis.curves import plot
from jaxplore.analysis.embedding_roc import roc, roc_curves
from jaxplore.analysis.evaluation import evaluate
from jaxplore.analysis.level_maps import heatmap, visits
from jaxplore.analysis.level_sheet import levels
from jaxplore.analysis.long_table import records
from jaxplore.analysis.path_maps import paths
from jaxplore.analysis.rollouts import rollout
from jaxplore.analysis.tables import table

__all__ = [
    "action_bonuses",
    "actions",
    "aggregates",
    "compare",
    "evaluate",
    "heatmap",
    "levels",
    "paths",
    "plot",
    "profiles",
    "records",
    "render",
    "roc",
    "roc_curves",
    "rollout",
    "table",
    "visits",
]
