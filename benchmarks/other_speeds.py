"""The speed of Craftax-Classic and of Atari: python benchmarks/other_speeds.py [--baselines FOLDER] [--out FILE]

FOLDER is a copy of Craftax's own baselines, whose recurrent PPO is then timed too. It needs distrax and wandb.
"""

import argparse
import functools
import importlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from timing import seconds_per_call

import jaxplore
from jaxplore.system.cores import core_count
from jaxplore.system.disk import replace_text
from jaxplore.training.rollout import rollout

CLASSIC = "Craftax-Classic-Symbolic-v1"
ENVS, UNROLL, EPOCHS, MINIBATCHES, WIDTH = 64, 64, 4, 8, 128
_WARM_UPDATES = 6
"""By then episodes end at their usual rate, and each costs a new world."""


def _trainer(bonus: str) -> Any:
    """The baseline has a dense layer, a GRU and two heads of two layers: five layers and a GRU in all."""
    learner = {"num_envs": ENVS, "unroll": UNROLL, "epochs": EPOCHS, "minibatches": MINIBATCHES, "lr": 2e-4}
    network = {"widths": [WIDTH] * 5, "core_size": WIDTH}
    return jaxplore.make_trainer(env=f"craftax:{CLASSIC}", bonus=bonus, learner=learner, network=network)


def _timer(function: Callable[[Any], Any], state: Any, warm: int = 0) -> Callable[[], float]:
    compiled = jax.jit(function)
    for _ in range(warm):
        state = compiled(state)
    return lambda: seconds_per_call(lambda state: jax.block_until_ready(compiled(state)), state, 4)


def _learner_alone(trainer: Any, state: Any) -> Callable[[], float]:
    """Acting on recorded observations, and learning from them."""
    policy, learner, key = trainer.policy, trainer.variant.learner, jax.random.key(0)
    recorded = jax.jit(lambda: rollout(trainer.envs, policy, state.learner.params, state.actors, UNROLL, key)[1])()

    def act_and_learn(given: Any) -> Any:
        learner_state, experience = given

        def act(memory: Any, seen: Any) -> Any:
            outputs = policy.look(learner_state.params, memory, *seen)
            return memory._replace(core=outputs.cores), outputs

        acting = jax.lax.scan(act, experience.memory, (experience.trajectory.obs, experience.trajectory.first))[1]
        acted, schedule = experience._replace(acting=acting), learner.schedule(0, 0)
        return learner.update(policy, learner_state, acted, schedule, key)[0]

    compiled = jax.jit(act_and_learn)
    return lambda: seconds_per_call(lambda now: jax.block_until_ready(compiled((now, recorded))), state.learner, 4)


def _game_alone(state: Any, resets: float) -> Callable[[], float]:
    """The package's own steps under random actions, and as many of its resets as training needed."""
    game = importlib.import_module("craftax.craftax_env").make_craftax_env_from_name(CLASSIC, auto_reset=False)

    def step(states: Any, key: Any) -> Any:
        actions = jax.random.randint(key, (ENVS,), 0, game.num_actions)
        obs, states, reward, done, _ = jax.vmap(game.step)(jax.random.split(key, ENVS), states, actions)
        return states, (obs, reward, done)

    keys = jax.random.split(jax.random.PRNGKey(0), UNROLL)
    play = jax.jit(lambda states: jax.lax.scan(step, states, keys))
    reset = jax.jit(lambda keys: jax.lax.map(game.reset, keys))
    runs = (play, state.actors.envs.envs.game, 1), (reset, keys, resets / UNROLL)
    return lambda: sum(
        times * seconds_per_call(lambda _, run=run, given=given: jax.block_until_ready(run(given)), None)
        for run, given, times in runs
    )


def _baseline(folder: Path) -> Callable[[], float]:
    """Its whole training is one call, so the time of its start is taken off: that of a call without updates."""
    sys.path.insert(0, str(folder))
    config = {"ENV_NAME": CLASSIC, "NUM_ENVS": ENVS, "NUM_STEPS": UNROLL, "UPDATE_EPOCHS": EPOCHS, "LAYER_SIZE": WIDTH}
    config |= {"NUM_MINIBATCHES": MINIBATCHES, "LR": 2e-4, "ANNEAL_LR": False, "GAMMA": 0.99, "GAE_LAMBDA": 0.8}
    config |= {"CLIP_EPS": 0.2, "ENT_COEF": 0.01, "VF_COEF": 0.5, "MAX_GRAD_NORM": 1.0, "DEBUG": False}
    config |= {"USE_WANDB": False, "USE_OPTIMISTIC_RESETS": True, "OPTIMISTIC_RESET_RATIO": 16}
    make_train = importlib.import_module("ppo_rnn").make_train
    start, three = (jax.jit(make_train(config | {"TOTAL_TIMESTEPS": n * ENVS * UNROLL})) for n in (0, 3))

    def seconds(train: Any) -> float:
        return seconds_per_call(lambda _: jax.block_until_ready(train(jax.random.PRNGKey(0))), None)

    return lambda: (seconds(three) - seconds(start)) / 3


def craftax(baselines: Path | None, rounds: int) -> dict[str, list[int]]:
    """Frames a second in each round. The contestants take turns, so that a slow spell falls on all."""
    trainer, with_viewx = _trainer("none"), _trainer("viewx")
    state, episodes = trainer.init(0), []
    for _ in range(2 * _WARM_UPDATES):
        state, metrics = trainer.update(state)
        episodes.append(metrics["episodes"])
    timers = {
        "training": _timer(lambda state: trainer.update(state)[0], state),
        "training with viewx": _timer(lambda state: with_viewx.update(state)[0], with_viewx.init(0), _WARM_UPDATES),
        "learner alone": _learner_alone(trainer, state),
        "game alone": _game_alone(state, float(np.mean(episodes[_WARM_UPDATES:]))),
    } | ({"their PPO-RNN": _baseline(baselines)} if baselines else {})
    seconds = [{name: timer() for name, timer in timers.items()} for _ in range(rounds)]
    return {name: [round(ENVS * UNROLL / each[name]) for each in seconds] for name in timers}


def atari(rounds: int, steps: int = 150, count: int = 16) -> dict[str, list[int]]:
    """Steps a second in Montezuma's Revenge. Each is four of the game's frames."""
    actions = np.random.default_rng(0).integers(18, size=(steps, count), dtype=np.int32)

    def rates(play: Callable[[], Any], frames: int) -> list[int]:
        times = []
        for _ in range(rounds + 1):
            began = time.perf_counter()
            jax.block_until_ready(play())
            times.append(time.perf_counter() - began)
        return [round(frames / each) for each in times[1:]]

    theirs = importlib.import_module("ale_py.vector_env").AtariVectorEnv(
        "montezuma_revenge", count, num_threads=core_count(), repeat_action_probability=0.25
    )
    theirs.reset(seed=0)
    results = {"ale-py alone": rates(lambda: [theirs.step(each) for each in actions], actions.size)}
    for name, count_rooms in (("stepping", False), ("stepping, with rooms", True)):
        envs = jaxplore.make_trainer("atari", env={"count_rooms": count_rooms}, learner={"num_envs": count}).envs
        play = jax.jit(functools.partial(jax.lax.scan, lambda _, each, envs=envs: envs.step((), (), each), ()))
        with envs.running(1):
            jax.block_until_ready(envs.init(jax.random.key(0)))
            results[name] = rates(functools.partial(play, actions), actions.size)
    trainer = jaxplore.make_trainer("atari", learner={"num_envs": count, "unroll": 32})
    state = trainer.init(0)
    return results | {"training": rates(lambda: trainer.update(state), trainer.frames_per_update)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baselines", type=Path, metavar="FOLDER")
    parser.add_argument("--only", choices=["craftax", "atari"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--out", type=Path, help="A JSON file, whose other results are kept.")
    options = parser.parse_args()
    results = json.loads(options.out.read_text()) if options.out and options.out.exists() else {}
    setting = {"jax": jax.__version__, "device": jax.devices()[0].device_kind, "cores": core_count()}
    if options.only != "atari":
        results["craftax"] = setting | craftax(options.baselines, options.rounds)
    if options.only != "craftax":
        results["atari"] = setting | atari(options.rounds)
    print(text := json.dumps(results, indent=1))
    if options.out:
        replace_text(options.out, text + "\n")


if __name__ == "__main__":
    main()
