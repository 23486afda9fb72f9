"""Nascimento and Coelho's genetic algorithm over the learner of each bootstrap sample.

A chromosome has one gene per slot. Allele 0 leaves the slot empty, and allele k gives it the
k-th learner of the pool.
"""

from dataclasses import dataclass

import numpy as np

# Keeps the roulette wheel finite for a perfect ensemble whose size costs nothing.
_LEAST_FITNESS = 1e-12


class Ballots:
    """Scores chromosomes from `votes` of shape (n_slots, n_learners, n_rows)."""

    def __init__(self, votes: np.ndarray, truth: np.ndarray, n_classes: int) -> None:
        self.n_slots, self.n_learners = votes.shape[:2]
        self._votes, self._truth, self._n_classes = votes, truth, n_classes

    def votes(self, chromosome: np.ndarray) -> np.ndarray:
        """The votes of a chromosome's members: (n_members, n_rows)."""
        slots = chromosome.nonzero()[0]
        return self._votes[slots, chromosome[slots] - 1]

    def correct(self, chromosome: np.ndarray) -> np.ndarray:
        return self.votes(chromosome) == self._truth

    def errors(self, chromosomes: np.ndarray) -> np.ndarray:
        """The error of each majority vote. A tie goes to the first class; no vote is an error."""
        votes = self._votes[np.arange(self.n_slots), chromosomes - 1]
        votes[chromosomes == 0] = -1
        most = np.zeros((len(chromosomes), len(self._truth)), np.min_scalar_type(self.n_slots))
        right = np.zeros(most.shape, np.bool_)
        for label in range(self._n_classes):
            count = (votes == label).sum(axis=1, dtype=most.dtype)
            leads = count > most
            right = (right & ~leads) | (leads & (self._truth == label))
            np.maximum(most, count, out=most)
        return 1 - right.mean(axis=1)


@dataclass(frozen=True)
class Evolution:
    population_size: int
    n_generations: int
    crossover_rate: float
    mutation_rate: float
    size_weight: float

    def fitness(self, ballots: Ballots, chromosomes: np.ndarray) -> np.ndarray:
        """Lower is better: a blend of the error and the share of slots filled."""
        filled = (chromosomes > 0).mean(axis=1)
        return (1 - self.size_weight) * ballots.errors(chromosomes) + self.size_weight * filled

    def run(
        self, ballots: Ballots, rng: np.random.Generator
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Return the best chromosome ever seen, and a history that starts at generation 0."""
        population = random_chromosomes(ballots, self.population_size, rng)
        fitness = self.fitness(ballots, population)
        leaders, best, mean = [population[fitness.argmin()]], [fitness.min()], [fitness.mean()]
        for _ in range(self.n_generations):
            children = self._offspring(population, fitness, ballots.n_learners, rng)
            scored = self.fitness(ballots, children)
            leaders.append(children[scored.argmin()] if scored.min() < best[-1] else leaders[-1])
            best.append(min(scored.min(), best[-1]))
            population, fitness = np.vstack([population, children]), np.hstack([fitness, scored])
            survivors = roulette(fitness, self.population_size, rng)
            population, fitness = population[survivors], fitness[survivors]
            mean.append(fitness.mean())
        history = {
            "best_fitness": np.array(best),
            "mean_fitness": np.array(mean),
            "inner_error": ballots.errors(np.array(leaders)),
            "n_members": np.count_nonzero(leaders, axis=1),
        }
        return leaders[-1], history

    def _offspring(
        self, population: np.ndarray, fitness: np.ndarray, n_learners: int, rng: np.random.Generator
    ) -> np.ndarray:
        n_pairs = (len(population) + 1) // 2
        mothers, fathers = population[roulette(fitness, (2, n_pairs), rng)]
        children = crossover(mothers, fathers, self.crossover_rate, rng)[: len(population)]
        return _never_empty(creep(children, n_learners, self.mutation_rate, rng), n_learners, rng)


def random_chromosomes(ballots: Ballots, count: int, rng: np.random.Generator) -> np.ndarray:
    alleles = rng.integers(ballots.n_learners + 1, size=(count, ballots.n_slots))
    return _never_empty(alleles, ballots.n_learners, rng)


def roulette(
    fitness: np.ndarray, shape: int | tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Draw individuals with replacement, in proportion to 1/fitness."""
    widths = 1 / np.maximum(fitness, _LEAST_FITNESS)
    return rng.choice(len(fitness), shape, p=widths / widths.sum())


def crossover(
    mothers: np.ndarray, fathers: np.ndarray, rate: float, rng: np.random.Generator
) -> np.ndarray:
    """With probability `rate`, a pair swaps its genes after one point."""
    n_pairs, n_slots = mothers.shape
    points = rng.integers(1, max(n_slots, 2), size=(n_pairs, 1))
    swapped = (np.arange(n_slots) >= points) & (rng.random((n_pairs, 1)) < rate)
    return np.vstack([np.where(swapped, fathers, mothers), np.where(swapped, mothers, fathers)])


def creep(
    chromosomes: np.ndarray, n_learners: int, rate: float, rng: np.random.Generator
) -> np.ndarray:
    """With probability `rate`, a gene moves to a neighbouring allele, wrapping around."""
    steps = rng.choice([-1, 1], chromosomes.shape) * (rng.random(chromosomes.shape) < rate)
    return (chromosomes + steps) % (n_learners + 1)


def _never_empty(chromosomes: np.ndarray, n_learners: int, rng: np.random.Generator) -> np.ndarray:
    """Give each chromosome without members one at random, in place."""
    for empty in np.flatnonzero(~chromosomes.any(axis=1)):
        chromosomes[empty, rng.integers(chromosomes.shape[1])] = 1 + rng.integers(n_learners)
    return chromosomes
