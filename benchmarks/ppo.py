"""The peer: Stable-Baselines3's PPO at its defaults, in a process of its own. Prints one line of JSON."""

import argparse
import json
import time

STARTED = time.perf_counter()
GAMMA = 0.99
EPISODES = 20
# Later steps hold under a thousandth of the weight.
SCORED_STEPS = 700


def discounted_return(env, act, episodes: int = EPISODES) -> float:
    """The mean over seeded episodes. `act` takes the observation."""
    total = 0.0
    for seed in range(episodes):
        observation, _ = env.reset(seed=seed)
        env.action_space.seed(seed)
        for step in range(SCORED_STEPS):
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total += GAMMA**step * float(reward)
            if terminated or truncated:
                break
    return total / episodes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target")
    length = parser.add_mutually_exclusive_group(required=True)
    length.add_argument("--steps", type=int, help="time this many steps")
    length.add_argument("--seconds", type=float, help="learn for this long, and score the policy")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    import torch
    from gymnasium.wrappers import FlattenObservation
    from stable_baselines3 import PPO

    from rewardlint.envs.target import Recipe

    # Networks this small gain nothing from more threads, and lose much to them on a busy machine.
    torch.set_num_threads(1)
    env = FlattenObservation(Recipe(options.target).make())
    model = PPO("MlpPolicy", env, gamma=GAMMA, seed=options.seed, device="cpu")
    ready = time.perf_counter()
    figures = {"start_seconds": ready - STARTED}
    if options.steps:
        model.learn(options.steps)
        figures["learning_seconds"] = time.perf_counter() - ready
    else:
        # Every doubt goes to PPO: its start is free, it finishes its last update, and it may act either way.
        while time.perf_counter() - ready < options.seconds:
            model.learn(model.n_steps, reset_num_timesteps=False)
        figures["discounted_return"] = max(
            discounted_return(env, lambda seen, greedy=greedy: model.predict(seen, deterministic=greedy)[0])
            for greedy in (True, False)
        )
    print(json.dumps(figures | {"steps": model.num_timesteps}))


if __name__ == "__main__":
    main()
