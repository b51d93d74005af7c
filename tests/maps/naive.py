"""Map iteration in plain NumPy, and maps to try it on."""

import numpy as np
from scipy.special import expit

SQUASHES = {
    "sigmoid": expit,
    "tanh": np.tanh,
    "saturating": lambda z: np.clip(z, 0, 1),
    "bivalent": lambda z: (z > 0) * 1.0,
    "trivalent": np.sign,
}


def random_weights(n_concepts, n_edges, seed=0):
    rng = np.random.default_rng(seed)
    weights = np.zeros(n_concepts**2)
    weights[rng.choice(len(weights), n_edges, replace=False)] = rng.uniform(-1, 1, n_edges)
    return weights.reshape(n_concepts, n_concepts)


def path(weights, start, steps, rule="kosko", squash="sigmoid", steepness=1.0, held=(), push=0.0):
    states, held = [np.array(start, float)], list(held)
    for _ in range(steps):
        signal = 2 * states[-1] - 1 if rule == "rescaled" else states[-1]
        total = signal @ weights + (signal if rule in ("modified", "rescaled") else 0) + push
        state = SQUASHES[squash](steepness * total)
        if rule == "quasi-nonlinear":
            state = 0.8 * state + 0.2 * states[0]
        state[..., held] = states[0][..., held]
        states.append(state)
    return np.array(states)
