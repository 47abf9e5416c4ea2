"""English stop words. Those of other languages are recognised by their frequency alone."""

from functools import cache

import numpy as np

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.text.lexicon import Lexicon
from wirecoder.classifier.text.terms import read_fields

_COMMON_WORDS = """
a an the this that these those each every either neither some any no none all both half few fewer many much more most
less least several such other others another same own enough
i me my mine myself we our ours ourselves you your yours yourself yourselves he him his himself she her hers herself it
its itself they them their theirs themselves one ones oneself someone somebody something anyone anybody anything
everyone everybody everything nobody nothing
who whom whose which what whatever whichever whoever when whenever where wherever why how however whereas whereby
wherein whether
about above across after against along alongside amid among amongst around as at before behind below beneath beside
besides between beyond by despite down during except for from in inside into like near of off on onto out outside over
past per since than through throughout till to toward towards under underneath unlike until up upon versus via with
within without
and but or nor so yet although though because if unless while whilst once then else hence thus therefore otherwise
moreover furthermore meanwhile nevertheless nonetheless instead also too
am is are was were be been being have has had having do does did doing done can cannot could may might must shall should
will would ought
s t d m ll re ve aren couldn didn doesn don hadn hasn haven isn mustn shouldn wasn weren wouldn
not never always often sometimes seldom usually ever again already still just only even almost nearly quite rather very
really fairly somewhat perhaps maybe indeed certainly merely mostly mainly largely especially particularly simply
here there now soon later earlier ago away back forth together apart anyway anywhere everywhere nowhere somewhere
elsewhere somehow thereby thereafter afterwards beforehand further far well yes
say says said saying tell tells told according added get gets got getting go goes went gone going come comes came make
makes made making take takes took taken give gives gave given put puts let lets seem seems seemed become becomes became
including regarding concerning mr mrs ms etc
"""


@cache
def _common() -> Rows:
    return read_fields(["", _COMMON_WORDS], stems=True).terms


def are_common(hashes: Array) -> Array:
    return np.isin(hashes, _common().keys)


def common_terms(lexicon: Lexicon) -> Array:
    """For each of the lexicon's terms, whether it is one of these words."""
    common = np.zeros(lexicon.width, np.bool_)
    common[lexicon.numbered(_common()).keys] = True
    common[-1] = False
    return common
