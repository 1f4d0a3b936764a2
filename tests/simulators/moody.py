"""A Gymnasium environment that counts its steps, and fails as the file `mood` says."""

import os
import time
from pathlib import Path

import gymnasium
import numpy as np


class Moody(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 9, (1,))
    action_space = gymnasium.spaces.Discrete(2, start=5)
    total = 0

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.steps, self.total = self.steps + 1, self.total + 1
        mood = Path("mood").read_text() if self.total > 20 and Path("mood").exists() else ""
        if mood == "raise":
            raise ValueError("out of sorts")
        if mood == "die":
            print("goodbye", flush=True)
            os.abort()
        if mood == "hang":
            Path("hanging").touch()
            time.sleep(1000)
        return np.float32([self.steps]), float(action), self.steps == 3, False, {}


gymnasium.register("Moody-v0", Moody)
