import os
import subprocess
import sys

PROGRAM = """
import jaxplore
import jax, numpy as np
from craftax.craftax_classic.util.noise import generate_perlin_noise_2d

noise = jax.jit(lambda key: generate_perlin_noise_2d(key, (64, 64), (4, 4)))
keys = jax.random.split(jax.random.PRNGKey(0), 32)
np.testing.assert_allclose(jax.jit(jax.vmap(noise))(keys), np.stack([noise(key) for key in keys]), atol=1e-4)
"""


def test_a_batch_of_sums_gives_each_row_its_own_once_jaxplore_is_imported():
    environment = {name: value for name, value in os.environ.items() if name != "XLA_FLAGS"}
    assert subprocess.run([sys.executable, "-c", PROGRAM], env=environment).returncode == 0


def test_the_package_imports_where_there_is_no_jax():
    assert subprocess.run([sys.executable, "-S", "-c", "import jaxplore"]).returncode == 0
