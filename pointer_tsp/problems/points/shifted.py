"""Uniform cities that are then moved, to test a network on what it was not trained on.

The three moves follow the mutations of Bossek et al. (2019). Papers differ in their constants.
"""

import numpy as np

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.tours import normalised

RADII = (0.1, 0.5)  # the least and the most, of the disc that explodes or implodes
MEAN_THROW = 0.1  # how far beyond the rim of the disc an explosion throws a city
ROTATED_SHARES = (0.1, 0.5)  # the least and the most


def explosion(rng: np.random.Generator, size: int) -> Floats:
    """The cities in a disc are thrown out of it, which leaves a hole."""
    points = rng.uniform(size=(size, 2))
    centre = rng.uniform(size=2)
    radius = rng.uniform(*RADII)
    distances = np.linalg.norm(points - centre, axis=1, keepdims=True)
    directions = (points - centre) / distances
    thrown = centre + directions * (radius + rng.exponential(MEAN_THROW, (size, 1)))
    return normalised(np.where(distances < radius, thrown, points))


def implosion(rng: np.random.Generator, size: int) -> Floats:
    """The cities in a disc are drawn towards its centre, which leaves a cluster in a hole."""
    points = rng.uniform(size=(size, 2))
    centre = rng.uniform(size=2)
    radius = rng.uniform(*RADII)
    distances = np.linalg.norm(points - centre, axis=1, keepdims=True)
    shrinking = min(abs(rng.normal()), radius)
    drawn_in = centre + shrinking * (points - centre)
    return normalised(np.where(distances < radius, drawn_in, points))


def rotation(rng: np.random.Generator, size: int) -> Floats:
    """Some of the cities are turned about a corner, which gives a second, sparser square."""
    points = rng.uniform(size=(size, 2))
    chosen = rng.random((size, 1)) < rng.uniform(*ROTATED_SHARES)
    angle = rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return normalised(np.where(chosen, points @ turn, points))
