"""Training rates of other libraries, at our default batch and with three quarters of our parameters."""

from typing import Any, NamedTuple

from timing import seconds_per_call


class Sizes(NamedTuple):
    num_envs: int
    unroll: int
    epochs: int
    minibatches: int

    @property
    def frames(self) -> int:
        return self.num_envs * self.unroll


def recurrent_ppo(task: str, **batch: int) -> dict[str, float]:
    import gymnasium
    import minigrid
    from sb3_contrib import RecurrentPPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    def make() -> Any:
        return gymnasium.wrappers.FlattenObservation(minigrid.wrappers.ImgObsWrapper(gymnasium.make(task)))

    sizes = Sizes(**batch)
    network = {"lstm_hidden_size": 52, "shared_lstm": True, "enable_critic_lstm": False, "net_arch": [52, 52]}
    model = RecurrentPPO(
        "MlpLstmPolicy",
        DummyVecEnv([make] * sizes.num_envs),
        n_steps=sizes.unroll,
        batch_size=sizes.frames // sizes.minibatches,
        n_epochs=sizes.epochs,
        policy_kwargs=network,
    )
    seconds = seconds_per_call(lambda _: model.learn(sizes.frames, reset_num_timesteps=False), None)
    parameters = sum(each.numel() for each in model.policy.parameters())
    return {"frames_per_second": sizes.frames / seconds, "parameters": parameters}


def _in_jax(update: Any, state: Any, params: Any, sizes: Sizes, updates: int = 4) -> dict[str, float]:
    import jax

    run = jax.jit(lambda state: jax.lax.scan(update, state, length=updates)[0])
    seconds = seconds_per_call(lambda state: jax.block_until_ready(run(state)), state)
    parameters = sum(leaf.size for leaf in jax.tree.leaves(params))
    return {"frames_per_second": updates * sizes.frames / seconds, "parameters": parameters}


def navix_ppo(task: str, **batch: int) -> dict[str, float]:
    """Its own agent, which has no memory."""
    import jax
    import navix
    from navix.agents import PPO, ActorCritic, MLPEncoder, PPOHparams

    sizes = Sizes(**batch)
    view = navix.observations.symbolic_first_person
    env = navix.make(task.replace("MiniGrid", "Navix"), observation_fn=view)
    env = env.replace(
        observation_fn=lambda state: view(state).ravel(), observation_space=env.observation_space.replace(shape=(147,))
    )
    settings = PPOHparams(
        budget=sizes.frames,
        num_envs=sizes.num_envs,
        num_steps=sizes.unroll,
        num_minibatches=sizes.minibatches,
        num_epochs=sizes.epochs,
        anneal_lr=False,
    )
    network = ActorCritic(len(env.action_set), MLPEncoder(hidden_size=104), MLPEncoder(hidden_size=104))
    agent = PPO(hparams=settings, network=network, env=env)
    state = jax.jit(agent.train)(jax.random.PRNGKey(0))[0]
    return _in_jax(agent.update, state, state.params, sizes)


def xminigrid_ppo(task: str, **batch: int) -> dict[str, float]:
    """Its wheel has no learner, so this is a recurrent PPO of the usual kind on its environment.

    The one in its repository has convolutions, which are far slower on a CPU, and also evaluates after each update.
    """
    import flax.linen as nn
    import jax
    import jax.numpy as jnp
    import optax
    import xminigrid
    from xminigrid.wrappers import GymAutoResetWrapper

    sizes, optimiser = Sizes(**batch), optax.chain(optax.clip_by_global_norm(0.5), optax.adam(1e-3))
    env, settings = xminigrid.make(task.removesuffix("-v0"))
    env = GymAutoResetWrapper(env)

    class Network(nn.Module):
        @nn.compact
        def __call__(self, memory: Any, obs: Any) -> Any:
            x = nn.relu(nn.Dense(64)(nn.relu(nn.Dense(128)(obs.reshape(*obs.shape[:2], -1) / 10))))
            memory, x = nn.RNN(nn.GRUCell(64), time_major=True, return_carry=True)(x, initial_carry=memory)
            logits, value = (nn.Dense(size)(nn.tanh(nn.Dense(64)(x))) for size in (env.num_actions(settings), 1))
            return memory, nn.log_softmax(logits), value[..., 0]

    def loss(params: Any, memory: Any, obs: Any, action: Any, before: Any, advantage: Any, target: Any) -> Any:
        _, logs, value = Network().apply(params, memory, obs)
        ratio = jnp.exp(jnp.take_along_axis(logs - before, action[..., None], -1)[..., 0])
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        gain = jnp.minimum(ratio * advantage, ratio.clip(0.8, 1.2) * advantage)
        return (0.25 * (value - target) ** 2 - gain + 0.01 * (jnp.exp(logs) * logs).sum(-1)).mean()

    def update(state: Any, _: None) -> Any:
        params, moments, now, start, key = state
        key, action_key, order_key = jax.random.split(key, 3)

        def act(carry: Any, key: Any) -> Any:
            now, memory = carry
            memory, (logs,), (value,) = Network().apply(params, memory, now.observation[None])
            action = jax.random.categorical(key, logs)
            after = jax.vmap(env.step, (None, 0, 0))(settings, now, action)
            return (after, memory), (now.observation, action, logs, value, after.reward, 0.99 * ~after.last())

        def look_back(later: Any, step: Any) -> Any:
            value, reward, discount = step
            advantage = reward + discount * (later[0] + 0.95 * later[1]) - value
            return (value, advantage), advantage

        def learn(learner: Any, envs: Any) -> Any:
            gradient = jax.grad(loss)(learner[0], start[envs], *(x[:, envs] for x in samples))
            steps, moments = optimiser.update(gradient, learner[1])
            return (optax.apply_updates(learner[0], steps), moments), None

        (now, memory), played = jax.lax.scan(act, (now, start), jax.random.split(action_key, sizes.unroll))
        (last,) = Network().apply(params, memory, now.observation[None])[2]
        advantages = jax.lax.scan(look_back, (last, 0 * last), played[3:], reverse=True)[1]
        samples = *played[:3], advantages, advantages + played[3]
        orders = jnp.argsort(jax.random.bits(order_key, (sizes.epochs, sizes.num_envs)))
        learner = jax.lax.scan(learn, (params, moments), orders.reshape(sizes.epochs * sizes.minibatches, -1))[0]
        return (*learner, now, memory, key), None

    key, memory = jax.random.PRNGKey(0), jnp.zeros((sizes.num_envs, 64))
    now = jax.jit(jax.vmap(lambda key: env.reset(settings, key)))(jax.random.split(key, sizes.num_envs))
    params = jax.jit(Network().init)(key, memory, now.observation[None])
    return _in_jax(update, (params, optimiser.init(params), now, memory, key), params, sizes)
