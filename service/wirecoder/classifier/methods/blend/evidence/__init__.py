"""The sources of evidence that `blend` weighs. Each gives named columns for every candidate code of a story.

To add one, write a class that meets `interface.Source`, and put it in `SOURCES`. New fits then use it. A saved
model goes on using the sources that it was fitted with.
"""

from wirecoder.classifier.methods.blend.evidence.cooccurrence import Cooccurrence
from wirecoder.classifier.methods.blend.evidence.interface import Source
from wirecoder.classifier.methods.blend.evidence.linear import Linear
from wirecoder.classifier.methods.blend.evidence.origin import Origin
from wirecoder.classifier.methods.blend.evidence.shortlist import Shortlist

SOURCES: list[type[Source]] = [
    Shortlist,  # Neighbours, cue terms and names. They share one kernel, as together they choose the candidates.
    Linear,
    Cooccurrence,
    Origin,
]
