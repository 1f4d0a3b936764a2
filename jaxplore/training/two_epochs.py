"""The settings of `parts/two-epochs`, which get more from each frame than the defaults do, and take longer.

They are the defaults where the simulator runs on the host, and for a run that began before format 4.
"""

from jaxplore.bonuses.base import Bonus
from jaxplore.config.files import PRESETS, read_yaml
from jaxplore.config.layers import Layer, flatten
from jaxplore.learners.base import Learner
from jaxplore.learners.ppo import PPO

_SETTINGS = read_yaml(PRESETS / "parts/two-epochs.yaml")


def two_epoch_defaults(bonus: Bonus, learner: Learner) -> Layer:
    """Those that apply. A default that the bonus's own class declares stays as it is."""
    weighing = {name: value for name, value in _SETTINGS["bonus"].items() if not bonus.has_own_default(name)}
    return flatten({"bonus": weighing, "learner": _SETTINGS["learner"] if isinstance(learner, PPO) else {}})
