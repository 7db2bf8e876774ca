"""The order of training, from a flat start to discriminatively trained triphones.

A stage maps a model to a better one. It depends only on the shards and earlier models, so a
killed run can start again at any stage and end the same.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np

from asrhmm.acoustic.affine import best_transform
from asrhmm.acoustic.gaussians import Statistics
from asrhmm.acoustic.transforms.lda import Projection
from asrhmm.training.acoustic import lda, mixtures, mmi, passes, tree
from asrhmm.training.acoustic.parallel import Map
from asrhmm.training.acoustic.passes import Classic
from asrhmm.training.acoustic.shards import Shard

T = TypeVar("T")

# Early stages, and estimates of few parameters, gain nothing from more shards than these.
_MONOPHONE_SHARDS = 2
_TRANSFORM_SHARDS = 12
_FIRST_TREE_SHARDS = 16
_TREE_SHARDS = 100
_MMI_BATCHES = 6  # one pass over the corpus, with an update after each


@dataclass(frozen=True)
class GmmRecipe:
    """More states and Gaussians fit more speech, and decode more slowly."""

    states: int = 2400
    gaussians: int = 22000
    dimensions: int = 44
    discriminative: bool = True


class Stage(NamedTuple):
    name: str
    run: Callable[[Classic], Classic]
    is_milestone: bool = True  # worth decoding the dev set for


@dataclass
class GmmTrainer:
    shards: Sequence[Shard]
    recipe: GmmRecipe
    apply: Map
    report: Callable[[str, float], None]  # takes an objective's name and its value per frame
    results: list[Classic] = field(default_factory=list)  # of the stages so far

    def flat_start(self, prior: np.ndarray) -> Classic:
        """Every state starts as the Gaussian of all the frames."""
        projection, topology = Projection(prior, lda.deltas()), tree.monophones()
        frames = self.shards[0].frames(projection.matrix)
        moments = np.array(float(len(frames))), frames.sum(axis=0), (frames**2).sum(axis=0)
        statistics = Statistics(*(np.stack([m] * len(topology.stay_costs)) for m in moments))
        return Classic(projection, mixtures.single_gaussians(statistics), topology)

    def stages(self) -> list[Stage]:
        states, gaussians = self.recipe.states, self.recipe.gaussians
        first = partial(
            self._triphones, self.shards[:_FIRST_TREE_SHARDS], states // 2, gaussians // 4
        )
        stages = [
            Stage("monophones", self._monophones),
            Stage("first triphones", first),
            Stage("triphones", partial(self._triphones, self.shards, states, gaussians)),
        ]
        if not self.recipe.discriminative:
            return stages
        batches = np.array_split(np.array(self.shards), min(_MMI_BATCHES, len(self.shards)))
        for number, batch in enumerate(batches, 1):
            update = partial(self._discriminate, batch.tolist())
            stages.append(Stage(f"MMI, batch {number}", update, is_milestone=False))
        return [*stages, Stage("MMI, averaged", partial(self._average, len(batches)))]

    def _monophones(self, model: Classic) -> Classic:
        for size in (0, 0, 0, 0, 0, 0, 400, 0, 700, 0, 1000, 0, 0):
            model = self._maximise(passes.baum_welch, self.shards[:_MONOPHONE_SHARDS], model, size)
        return model

    def _triphones(
        self, shards: Sequence[Shard], states: int, size: int, model: Classic
    ) -> Classic:
        """Align, tie states anew, estimate LDA on the tied states, and grow their mixtures."""
        self._sum(passes.align, shards, model)
        model = self._tie_states(shards[:_TREE_SHARDS], states, model)
        for step, total in enumerate(np.geomspace(2 * states, size, 6).astype(int)):
            # Small mixtures are found well enough from a part of the data.
            part = shards[: max(_TRANSFORM_SHARDS, len(shards) * total // size)]
            model = self._maximise(passes.follow_alignment, part, model, total)
            model = self._maximise(passes.follow_alignment, part, model)
            if step % 2 == 0:
                model = self._diagonalise(shards[:_TRANSFORM_SHARDS], model)
        model = self._realign(shards, model)
        for _ in range(3):
            model = self._maximise(passes.follow_alignment, shards, model)
        return model

    def _tie_states(self, shards: Sequence[Shard], states: int, model: Classic) -> Classic:
        topology = tree.grow_tree(self._sum(passes.count_contexts, shards, model), states)
        model = replace(model, topology=topology)
        matrix = lda.discriminants(
            seen := self._sum(passes.scatter, shards, model), self.recipe.dimensions
        )
        sums = seen.sums @ matrix.T
        squares = (
            seen.counts[:, None] + sums**2 / np.maximum(seen.counts, 1)[:, None]
        )  # unit variance
        gaussians = mixtures.single_gaussians(Statistics(seen.counts, sums, squares))
        return Classic(replace(model.transform, matrix=matrix), gaussians, topology)

    def _maximise(
        self,
        expect: Callable[[Shard, Classic], passes.Expectation],
        shards: Sequence[Shard],
        model: Classic,
        grow_to: int = 0,
    ) -> Classic:
        statistics, log_likelihood = self._sum(expect, shards, model)
        self.report("log likelihood", log_likelihood / statistics.counts.sum())
        gaussians = mixtures.reestimate(model.gaussians, statistics)
        if grow_to:
            frames = np.bincount(model.gaussians.owners, statistics.counts)
            gaussians = mixtures.split(gaussians, frames, grow_to)
        return replace(model, gaussians=gaussians)

    def _diagonalise(self, shards: Sequence[Shard], model: Classic) -> Classic:
        """MLLT. The next re-estimation brings the variances into the new space."""
        rotation = best_transform(self._sum(passes.residuals, shards, model), sweeps=100)
        matrix = (rotation @ model.transform.matrix).astype(np.float32)
        gaussians = replace(model.gaussians, means=model.gaussians.means @ rotation.T)
        return Classic(replace(model.transform, matrix=matrix), gaussians, model.topology)

    def _realign(self, shards: Sequence[Shard], model: Classic) -> Classic:
        """Align, and set each state's self-loop from how long it lasted."""
        bigrams = self._sum(passes.align, shards, model)
        stay = ((bigrams.diagonal() + 7) / (bigrams.sum(axis=1) + 10)).clip(0.05, 0.98)
        topology = replace(model.topology, stay_costs=-np.log(stay), leave_costs=-np.log1p(-stay))
        return replace(model, topology=topology)

    def _discriminate(self, shards: Sequence[Shard], model: Classic) -> Classic:
        bigrams = self._sum(passes.count_bigrams, self.shards[:_TREE_SHARDS], model)
        totals = self._sum(partial(passes.mmi_statistics, bigrams=bigrams), shards, model)
        self.report("MMI objective", totals.objective / totals.frames)
        return replace(model, gaussians=mmi.extended_baum_welch(model.gaussians, totals))

    def _average(self, updates: int, model: Classic) -> Classic:
        start, *steps = (earlier.gaussians for earlier in self.results[-updates - 1 :])
        return replace(model, gaussians=mmi.averaged(start, steps))

    def _sum(
        self, job: Callable[[Shard, Classic], T], shards: Sequence[Shard], model: Classic
    ) -> T:
        """Always in the shards' order, so that the sum does not depend on who computed them."""
        return reduce(_add, self.apply(partial(job, shard, model) for shard in shards))


def _add(a: Any, b: Any) -> Any:
    return type(a)(*map(_add, a, b)) if isinstance(a, tuple) else a + b
