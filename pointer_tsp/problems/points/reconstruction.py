"""Reconstruction in a plane, where few careful rebuilds gain more than many hasty ones.

A hasty rebuild spoils its own gains: a wrong edge beside them makes the whole part longer. These
settings were chosen on generated instances of 2,000 cities.
"""

from pointer_tsp.methods.multifragment.search.tour_reconstruction import TourReconstruction
from pointer_tsp.methods.multifragment.settings import CAUTION, StepRule


class PointsReconstruction(TourReconstruction):
    share = 0.2
    caution = CAUTION
    cities_per_round = 14
    # It needs little noise, as the plane is turned at random.
    new_tour_rule = StepRule.of(share=0.06, caution=0.75, temperature=0.05)
