from collections import Counter

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from jaxplore.memory import EpisodicCounts, EpisodicMemory, LifelongCounts, fingerprint, simhash
from jaxplore.memory.repeats import Repeats

UNROLLS, T, B = 3, 5, 4
symbols = arrays(np.int32, (UNROLLS, T, B), elements=st.integers(0, 6), fill=st.nothing())
flags = arrays(bool, (UNROLLS, T, B), elements=st.sampled_from([False, False, False, True]), fill=st.nothing())
keys_of = jax.jit(lambda values: fingerprint(values, 2))
episodic = jax.jit(EpisodicCounts(UNROLLS * T).update)
lifelong = jax.jit(LifelongCounts.update, static_argnums=0)


@given(symbols, symbols, flags)
def test_episodic_counts_agree_with_a_dict(starts, views, first):
    first[0, 0] = True
    state, tables = EpisodicCounts(UNROLLS * T).init(B), {}
    for unroll in range(UNROLLS):
        state, visits = episodic(state, first[unroll], keys_of(starts[unroll]), keys_of(views[unroll]))
        for t, b in np.ndindex(T, B):
            if first[unroll, t, b]:
                tables[b] = Counter([starts[unroll, t, b]])
            tables[b][views[unroll, t, b]] += 1
            assert np.asarray(visits)[t, b] == tables[b][views[unroll, t, b]]


def test_a_b_a_b_across_unrolls_and_a_reset_of_one_environment():
    counts = EpisodicCounts(8)
    update, start, a_b = jax.jit(counts.update), keys_of(np.full((2, 2), 9)), keys_of(np.array([[0, 0], [1, 1]]))
    state, early = update(counts.init(2), np.array([[True, True], [False, False]]), start, a_b)
    _, late = update(state, np.array([[False, True], [False, False]]), start, a_b)
    assert np.vstack([early, late]).T.tolist() == [[1, 1, 2, 2], [1, 1, 1, 1]]


@pytest.mark.parametrize("shared", [True, False])
@given(symbols, flags)
def test_counts_that_clear_at_random_agree_with_a_dict(shared, views, clear):
    counts, tables = LifelongCounts(32, shared), [Counter() for _ in range(B)]
    state, clear = counts.init(B), clear[..., : 1 if shared else B]
    for unroll in range(UNROLLS):
        state, visits = lifelong(counts, state, keys_of(views[unroll]), clear[unroll])
        for t, b in np.ndindex(T, B):
            table = tables[0 if shared else b]
            if (b == 0 or not shared) and clear[unroll, t, b]:
                table.clear()
            table[views[unroll, t, b]] += 1
            assert np.asarray(visits)[t, b] == table[views[unroll, t, b]]
    assert state.used.tolist() == [len(table) for table in tables[: len(state.used)]]


def test_a_table_is_exact_until_half_full_and_then_says_so():
    counts, random, table = LifelongCounts(4096), np.random.default_rng(0), Counter()
    state = counts.init(32)
    for views in random.integers(2048, size=(8, 64, 32)):
        state, visits = lifelong(counts, state, keys_of(views))
        assert visits.ravel().tolist() == [table.update([view]) or table[view] for view in views.ravel()]
    assert state.overflow == 0
    for views in random.integers(10**6, size=(2, 64, 32)):
        state, _ = lifelong(counts, state, keys_of(views))
    assert state.overflow > 0 and state.used <= 4096


def test_views_that_differ_in_one_or_two_cells_have_distinct_keys():
    eye = np.eye(147, dtype=np.uint8)
    views = np.unique(np.concatenate([(k * eye[:, None] + eye).reshape(-1, 147) for k in (1, 2, 5)]), axis=0)
    assert len(np.unique(np.asarray(jax.jit(fingerprint, static_argnums=1)(views, 1)), axis=0)) == len(views)


def test_simhash_joins_near_images_and_parts_others():
    images = np.random.default_rng(0).uniform(0, 255, (50, 16, 16, 3))
    keys, nudged = (np.asarray(simhash(each, jax.random.key(0), 128, 1)) for each in (images, images + 1e-3))
    assert len(np.unique(keys, axis=0)) == 50 and (keys == nudged).all(1).mean() > 0.9


@pytest.mark.parametrize("reduce", ["min", "mean"])
def test_embedding_memory_holds_a_whole_episode(reduce):
    items = np.random.default_rng(0).normal(size=(13, 1, 2)).astype(np.float32)
    memory, pooled = EpisodicMemory(12, 2), []
    state, update = memory.init(1), jax.jit(memory.update, static_argnums=(4, 5))
    for at in (0, 4, 8):
        first = np.arange(at, at + 4)[:, None] == 0
        state, result = update(state, first, items[at : at + 4], items[at + 1 : at + 5], _products, reduce)
        pooled += result[:, 0].tolist()
    expected = [getattr(np, reduce)(items[:t, 0] @ items[t, 0]) for t in range(1, 13)]
    np.testing.assert_allclose(pooled, expected, atol=1e-5)


def _products(queries, stored):
    return queries @ stored.T


repeats = jax.jit(Repeats.update, static_argnums=0)


@given(symbols, flags)
def test_repeats_agree_with_a_dict(views, skipped):
    table, again, known = Repeats(2**12), Counter(), set()
    state = table.init()
    for unroll, is_counted in zip(views, ~skipped, strict=True):
        state, earlier = repeats(table, state, keys_of(unroll), is_counted, 0.5)
        np.testing.assert_allclose(earlier, [[again[view] + (view in known) for view in row] for row in unroll])
        again.update(view for view in unroll[is_counted] if view in known)
        again, known = Counter({view: count / 2 for view, count in again.items()}), known | {*unroll[is_counted]}


def test_keys_that_come_once_never_fill_a_table_of_repeats():
    table = Repeats(16)
    state = table.init()
    for views in np.arange(50 * T * B).reshape(50, T, B):
        state, earlier = repeats(table, state, keys_of(views), np.ones((T, B), bool), 1.0)
        assert not earlier.any()
