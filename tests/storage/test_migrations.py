"""A config is migrated by the format that it names, and by nothing else."""

import json
from pathlib import Path

import pytest

from jaxplore import UsageError, make_bonus
from jaxplore.experiment.resolving import resolve
from jaxplore.storage.migrations import FORMAT_VERSION
from tests.support import write_config

KEYS = {"env": {"id": "gym:Any-v0", "kwargs": {"size": [1, 2]}}, "bonus": "rnd"}


def variant_of(source):
    (variant,) = resolve(source).variants.values()
    return variant


def switches(variant):
    """What format 7 turned on."""
    networks = variant.network, variant.bonus.network
    of_env = variant.env.use_action_mask, variant.env.freeze_wrappers
    of_bonus = variant.bonus.charge_failures, variant.bonus.dense_reward_cut > 0
    return {*of_bonus, *of_env, *(each.mute_constant_inputs for each in networks)}


def as_format_6_saved_it():
    saved = variant_of(KEYS).model_dump(mode="json")
    del saved["bonus"]["charge_failures"], saved["env"]["use_action_mask"], saved["env"]["freeze_wrappers"]
    del saved["bonus"]["dense_reward_cut"]
    del saved["network"]["mute_constant_inputs"], saved["bonus"]["network"]["mute_constant_inputs"]
    return saved


def test_a_config_goes_on_without_what_later_formats_turned_on():
    saved = as_format_6_saved_it()
    old = variant_of({"format": 6, **saved})
    assert switches(old) == {False} and old.env.kwargs == {"size": [1, 2]}
    assert variant_of({"format": 6, "variants": {"a": saved}}) == old
    assert switches(variant_of({"format": 7, **saved})) == switches(variant_of(saved)) == {True}


def test_only_a_config_yaml_takes_its_format_from_the_manifest_beside_it():
    Path("manifest.json").write_text(json.dumps({"format_version": 6}))
    assert switches(variant_of(write_config(as_format_6_saved_it(), "config.yaml"))) == {False}
    assert switches(variant_of(write_config(as_format_6_saved_it(), "mine.yaml"))) == {True}
    assert switches(variant_of(write_config({"format": 7, **as_format_6_saved_it()}, "config.yaml"))) == {True}


def test_ec_and_made_keep_the_form_that_they_had():
    assert (
        variant_of({"format": 4, "bonus": "ec"}).bonus.model_copy(
            update={"charge_failures": True, "dense_reward_cut": 0.7, "fade_share": 0.5}
        )
        == variant_of("parts/ec-ungated").bonus
    )
    assert variant_of({"format": 5, "bonus": "ec"}).bonus.gate == make_bonus("ec").gate is not None
    tabular = {"bonus": {"name": "made", "window": 128}}
    assert variant_of({"format": 4, **tabular}).bonus.name == "made-tabular"
    with pytest.raises(UsageError, match=r"bonus\.window"):
        variant_of(tabular)


def test_pictures_in_a_dictionary_stay_plain_numbers():
    for version, is_on in ((4, False), (5, True)):
        assert variant_of({"format": version, "env": "gym:Any-v0"}).env.convolve_pictures is is_on


@pytest.mark.parametrize("version", [0, FORMAT_VERSION + 1, "soon", None])
def test_an_unknown_format_is_refused(version):
    with pytest.raises(UsageError, match=f"reads formats 1 to {FORMAT_VERSION}"):
        resolve({"format": version})


def test_a_run_from_before_format_9_keeps_its_bonus_to_the_end():
    assert [variant_of({"format": version}).bonus.fade_share for version in (8, 9)] == [1, 0.5]


@pytest.mark.parametrize(
    ("name", "then"),
    [
        ("etd", {"first_visits_only": False, "potential_input": "embedding"}),
        ("deir", {"first_visits_only": False}),
        ("re3", {"pooling": "kth"}),
    ],
)
def test_a_baseline_from_before_format_9_keeps_its_form(name, then):
    assert variant_of({"format": 8, "bonus": name}).bonus == make_bonus(name, fade_share=1, **then) != make_bonus(name)
