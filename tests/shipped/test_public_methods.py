"""The methods that prove a seam use nothing that a user's own file could not import."""

import ast
import importlib

import pytest

from tests.support import ROOT

PUBLIC = "jaxplore", "jaxplore.parts", "jaxplore.memory", "jaxplore.learners", "jaxplore.starts"
ANNOTATIONS = {"Array", "Key", "Metrics", "PyTree", "Count", "Fraction", "Positive", "Weight"}


@pytest.mark.parametrize("file", ["learners/pqn", "bonuses/vcse", "bonuses/diayn", "starts/plr", "starts/archive"])
def test_a_method_imports_only_public_names(file):
    public = [getattr(module, name) for module in map(importlib.import_module, PUBLIC) for name in module.__all__]
    imports = [
        node for node in ast.parse((ROOT / f"jaxplore/{file}.py").read_text()).body if type(node) is ast.ImportFrom
    ]
    ours = {each.name: node.module for node in imports if node.module.startswith("jaxplore") for each in node.names}
    used = {name: getattr(importlib.import_module(ours[name]), name) for name in ours.keys() - ANNOTATIONS}
    assert used and [name for name, thing in used.items() if not any(thing is each for each in public)] == []
