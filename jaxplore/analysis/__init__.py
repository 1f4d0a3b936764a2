"""Evaluation, tables and figures. Each takes run folders, or what `train` returned. See docs/analysis.md."""

from jaxplore.analysis.comparison import aggregates, compare, profiles
from jaxplore.analysis.data.long_table import records
from jaxplore.analysis.data.rollouts import rollout
from jaxplore.analysis.evaluation import evaluate
from jaxplore.analysis.figures.action_kinds import action_bonuses, actions
from jaxplore.analysis.figures.animation import render
from jaxplore.analysis.figures.curves import plot
from jaxplore.analysis.figures.embedding_roc import roc, roc_curves
from jaxplore.analysis.figures.level_maps import heatmap, skills, visits
from jaxplore.analysis.figures.level_sheet import levels
from jaxplore.analysis.figures.path_maps import paths
from jaxplore.analysis.pages.report_page import report
from jaxplore.analysis.tables.final_scores import table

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
    "report",
    "roc",
    "roc_curves",
    "rollout",
    "skills",
    "table",
    "visits",
]
