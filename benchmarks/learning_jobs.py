"""Learning from episodes: updates beside a plain loop over `Fraction`, and the memory that a long log takes."""

import random
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction

from measuring import digest

import exactmdp as em

STATES, ACTIONS = [f"s{k}" for k in range(10)], ["left", "right"]
STEP_SIZE, DISCOUNT = Fraction(1, 10), Fraction(9, 10)


def random_episodes(steps, length=50):
    draw = random.Random(0)
    for _ in range(steps // length):
        path = [*draw.choices(STATES, k=length), "end"]
        yield [(path[k], draw.choice(ACTIONS), path[k + 1], draw.randint(-2, 2)) for k in range(length)]


def ours(method, steps):
    """Make the updates, and read every estimate."""
    log = em.episodes(random_episodes(steps), ["end"])

    def job():
        run = em.learn(replace(log, tallies=[]), method, discount=DISCOUNT, step_size=STEP_SIZE)
        return [run.values[s] for s in STATES] if method == "td" else [run.q[s, a] for s in STATES for a in ACTIONS]

    return job, digest


def plain_loop(method, steps):
    episodes = list(random_episodes(steps))

    def job():
        table = defaultdict(Fraction)
        for episode in episodes:
            for k, (s, a, t, r) in enumerate(episode):
                if method == "td":
                    key, ahead = s, table[t]
                elif method == "sarsa":
                    key, ahead = (s, a), table[episode[k + 1][:2]] if t != "end" else 0
                else:
                    key, ahead = (s, a), max(table[t, b] for b in ACTIONS)
                table[key] += STEP_SIZE * (r + DISCOUNT * ahead - table[key])
        return [table[s] for s in STATES] if method == "td" else [table[s, a] for s in STATES for a in ACTIONS]

    return job, digest


def write_log(path, steps):
    """Write a CSV file with a column of episodes, or a text file with a step on each line."""
    with open(path, "w") as file:
        file.write("episode,state,action,next,reward\n" if path.endswith(".csv") else "")
        for number, episode in enumerate(random_episodes(steps), 1):
            before = f"{number}," if path.endswith(".csv") else ""
            file.writelines(f"{before}{s},{a},{t},{r}\n" for s, a, t, r in episode)
    return path
