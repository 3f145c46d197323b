"""The VC and Littlestone dimensions and the growth function, with witnesses."""

from riskcert.classes.dimensions.growth import Growth, growth_function
from riskcert.classes.dimensions.littlestone import littlestone_dimension
from riskcert.classes.dimensions.search import Dimension
from riskcert.classes.dimensions.vc import vc_dimension
from riskcert.classes.dimensions.witnesses import ShatteredTree, shatters, shatters_tree

__all__ = [
    "Dimension",
    "Growth",
    "ShatteredTree",
    "growth_function",
    "littlestone_dimension",
    "shatters",
    "shatters_tree",
    "vc_dimension",
]
