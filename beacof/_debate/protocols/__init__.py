"""The built-in protocols. Each is one `Protocol`, named here."""

from collections.abc import Mapping

from beacof._debate.protocols import baselines, beacof, camel, fixed, mad, reconcile, society
from beacof._debate.protocols.interface import Protocol
from beacof._theory.game import STRATEGIES

PROTOCOLS: Mapping[str, Protocol] = {
    "beacof": beacof.BEACOF,
    "beacof-no-belief": beacof.NO_BELIEF,
    **{str(strategy): fixed.always(strategy) for strategy in STRATEGIES},
    "single": baselines.SINGLE,
    "vote": baselines.VOTE,
    "reputation": baselines.REPUTATION,
    "constant": baselines.CONSTANT,
    "camel": camel.CAMEL,
    "mad": mad.MAD,
    "society": society.SOCIETY,
    "reconcile": reconcile.RECONCILE,
}
