import jax
import numpy as np
import pytest

from jaxplore.memory import CoverageMap, MetricCoverageMap
from tests.envs.solver import farama, solve


@pytest.mark.usefixtures("either_back_end")
def test_increments_sum_to_the_area_that_farama_shows():
    env, random, rows, areas = farama("MiniGrid-MultiRoom-N4-S6-v0"), np.random.default_rng(0), [], []

    def in_view():
        mask = env.gen_obs_grid()[1]
        corner = np.array(env.agent_pos) + 6 * env.dir_vec - 3 * env.right_vec
        return mask, {tuple(corner - env.dir_vec * j + env.right_vec * i) for i, j in np.argwhere(mask)}

    for seed in range(4):
        env.reset(seed=seed)
        (view, seen), done = in_view(), False
        while not done:
            place, facing, action = env.agent_pos, env.agent_dir, solve(env, random)
            done = any(env.step(action if random.random() < 0.8 else random.integers(7))[2:4])
            odometry = tuple(place) != tuple(env.agent_pos), 0, ((env.agent_dir - facing + 1) % 4 - 1) * np.pi / 2
            next_view, cells = in_view()
            rows.append((env.step_count == 1, odometry, view, next_view))
            view, seen = next_view, seen | cells
            areas.append(len(seen))
    coverage, inputs = CoverageMap(22, 7), [np.array(column)[:, None] for column in zip(*rows, strict=True)]
    state, newly_seen, area = jax.jit(coverage.update)(coverage.init(1), *inputs)
    assert area[:, 0].tolist() == areas and state.seen.sum() == areas[-1]
    starts = np.flatnonzero(inputs[0])
    assert (
        np.add.reduceat(np.asarray(newly_seen[:, 0]), starts).tolist()
        == np.array(areas)[np.roll(starts, -1) - 1].tolist()
    )


@pytest.mark.usefixtures("either_back_end")
@pytest.mark.parametrize("size", [1, 3, 8, 31])
def test_any_moves_and_views_cover_what_a_set_of_cells_does(size):
    random, (unrolls, steps, count) = np.random.default_rng(size), (4, 9, 5)
    coverage = CoverageMap(2 * unrolls * steps, size)
    state, update = coverage.init(count), jax.jit(coverage.update)
    poses, seen = [None] * count, [None] * count

    def cells(view, place, ahead):
        """In the complex plane, where a turn to the right multiplies by 1j."""
        return {place + ahead * (size - 1 - y + 1j * (x - size // 2)) for x, y in np.argwhere(view)}

    for unroll in range(unrolls):
        first = random.random((steps, count)) < 0.12
        first[0] |= unroll == 0
        moves = random.integers(-1, 2, (steps, count, 3))
        view, next_view = random.random((2, steps, count, size, size)) < 0.6
        state, newly_seen, area = update(state, first, np.float32(moves * [1, 1, np.pi / 2]), view, next_view)
        for t, env in np.ndindex(steps, count):
            if first[t, env]:
                poses[env], seen[env] = (0, 1), set()
            (place, ahead), (forward, rightward, turn), before = poses[env], moves[t, env], len(seen[env])
            seen[env] |= cells(view[t, env], place, ahead) if first[t, env] else set()
            poses[env] = place + ahead * (forward + 1j * rightward), ahead * [1, 1j, -1j][turn]
            seen[env] |= cells(next_view[t, env], *poses[env])
            assert (newly_seen[t, env], area[t, env]) == (len(seen[env]) - before, len(seen[env]))
        assert state.seen.sum((1, 2)).tolist() == list(map(len, seen))


def metric_area(moves, view, extent=64):
    coverage, steps = MetricCoverageMap(extent, len(view), 0.1), len(moves)
    views = np.broadcast_to(view, (steps, 1, *view.shape))
    first, odometry = np.arange(steps)[:, None] == 0, np.array(moves, np.float32)[:, None]
    cells = jax.jit(coverage.update)(coverage.init(1), first, odometry, views, views)[2]
    return np.asarray(cells[:, 0]) * coverage.cell_area


def test_a_turn_on_the_spot_sweeps_a_disc_once():
    rightward, back = np.indices((41, 41))
    area = metric_area([(0, 0, np.radians(10))] * 72, np.hypot(rightward - 20, 40 - back) <= 20)
    assert area[35] == pytest.approx(np.pi * 2**2, rel=0.06) and area[-1] == pytest.approx(area[35], rel=0.002)


def test_a_slanting_walk_sweeps_a_strip_even_past_the_edge_of_the_map():
    area = metric_area([(0, 0, 0.5), *[(0.25, 0, 0)] * 40], np.ones((11, 11), bool))
    assert area[-1] - area[4] == pytest.approx(9 * 1.1, rel=0.03)
