"""A small neural network that helps the critic where features are real numbers. It is in no policy."""

from dataclasses import dataclass

import numpy as np

from gnpkit.arrays import Array, Floats
from gnpkit.training.checkpoint import StoredArray

WIDTH = 48
BATCH = 256
RATE = 0.003
LEAK = 0.1  # so that no unit can die


@dataclass(frozen=True)
class Network:
    """Two hidden layers, trained by Adam. It works on standardised features and values."""

    numbers: (
        StoredArray  # float32 [3, n]: the weights, and the running means of their gradient and its square
    )
    moments: StoredArray  # [2, feature]: the features' running means and variances
    level: float = 0.0
    scale: float = 0.0
    seen: int = 0

    def values(self, observations: Floats) -> Floats:
        outputs = _forward(_layers(self.numbers[0], observations.shape[1]), self._inputs(observations))[2]
        return self.level + self.scale * outputs.astype(np.float64)

    def fitted(
        self, observations: Floats, targets: Floats, passes: int, random: np.random.Generator
    ) -> "Network":
        share = max(len(targets) / (self.seen + len(targets)), 0.02)
        centre = self.moments[0] + share * (observations.mean(axis=0) - self.moments[0])
        variance = self.moments[1] + share * (((observations - centre) ** 2).mean(axis=0) - self.moments[1])
        level, scale = float(targets.mean()), max(0.98 * self.scale, float(targets.std()), 1e-12)
        moments = np.array([centre, variance])
        fitted = Network(self.numbers.copy(), moments, level, scale, self.seen + len(targets))
        weights, mean, square = fitted.numbers
        gradient = np.zeros_like(weights)
        layers, slopes = _layers(weights, len(centre)), _layers(gradient, len(centre))
        if self.seen:  # its values stay as they were
            layers[4] *= self.scale / scale
            layers[5][0] = (layers[5][0] * self.scale + self.level - level) / scale
        inputs, wanted = fitted._inputs(observations), ((targets - level) / scale).astype(np.float32)
        for _ in range(passes):
            for rows in np.array_split(random.permutation(len(targets)), len(targets) // BATCH + 1):
                _backward(layers, inputs[rows], wanted[rows], slopes)
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient * gradient - square)
                weights -= RATE * mean / (np.sqrt(square) + 1e-6)
        fitted.numbers[np.abs(fitted.numbers) < 1e-20] = 0  # subnormal numbers are very slow
        return fitted

    def _inputs(self, observations: Floats) -> Array:
        centre, variance = self.moments
        inputs: Array = ((observations - centre) / (np.sqrt(variance) + 1e-30)).astype(np.float32)
        return np.clip(inputs, -6, 6, out=inputs)


def network_size(features: int) -> int:
    return (features + WIDTH + 3) * WIDTH + 1


def new_network(features: int, random: np.random.Generator) -> Network:
    numbers = np.zeros((3, network_size(features)), np.float32)
    first, first_bias, second, *_ = _layers(numbers[0], features)
    for layer in first, first_bias, second:
        layer[:] = random.standard_normal(layer.shape) * np.sqrt(2 / len(layer))
    return Network(numbers, np.array([np.zeros(features), np.ones(features)]))


def _layers(numbers: Array, features: int) -> list[Array]:
    """Views of the three layers' weights and biases."""
    parts = np.split(numbers, np.cumsum([features * WIDTH, WIDTH, WIDTH * WIDTH, WIDTH, WIDTH]))
    parts[0], parts[2] = parts[0].reshape(features, WIDTH), parts[2].reshape(WIDTH, WIDTH)
    return parts


def _forward(layers: list[Array], inputs: Array) -> tuple[Array, Array, Array]:
    first = inputs @ layers[0]
    first += layers[1]
    second = np.maximum(first, LEAK * first, out=first) @ layers[2]
    second += layers[3]
    return first, second, np.maximum(second, LEAK * second, out=second) @ layers[4] + layers[5]


def _slope(outputs: Array) -> Array:
    slope: Array = np.maximum(np.sign(outputs), LEAK)
    return slope


def _backward(layers: list[Array], inputs: Array, wanted: Array, slopes: list[Array]) -> None:
    first, second, values = _forward(layers, inputs)
    errors = np.clip(values - wanted, -1, 1) / np.float32(len(wanted))
    second_errors = errors[:, None] * layers[4] * _slope(second)
    first_errors = second_errors @ layers[2].T * _slope(first)
    ones = np.ones_like(errors)
    products = (inputs.T, first_errors), (ones, first_errors), (first.T, second_errors), (ones, second_errors)
    for slope, (left, right) in zip(slopes, (*products, (errors, second), (ones[None], errors)), strict=True):
        np.matmul(left, right, out=slope)
