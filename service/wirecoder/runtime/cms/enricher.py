"""Makes the messages of the enriched topic. A story is never lost for want of its codes."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from wirecoder.brokers.interface import Enriched, Record
from wirecoder.domain.messages import Assignment
from wirecoder.domain.registered_schema import Registry
from wirecoder.formats.enriching import enriched
from wirecoder.formats.mapping import FieldMapping
from wirecoder.runtime.cms_metrics import Enrichment
from wirecoder.support import descriptors
from wirecoder.support.errors import BadInput, Unavailable

log = logging.getLogger(__name__)


class Result(NamedTuple):
    outcome: Enrichment
    message: Enriched | None


class Enricher(NamedTuple):
    topic: str
    mapping: FieldMapping | None
    registry: Registry | None

    def result_for(self, record: Record, assignments: Sequence[Assignment], *, revives_kill: bool) -> Result:
        """Blocks. A message that `revives_kill` has only text that was killed earlier, and does not say so itself."""
        if revives_kill:
            return Result("dropped", None)
        try:
            value = record.value and enriched(record.value, assignments, self.mapping, self.registry, self.topic)
        except Unavailable:
            raise
        except Exception as error:
            if outage := descriptors.as_outage(error):
                raise outage from error
            # The text of an unexpected error is left out, as it may quote a story that is under embargo.
            why = error.reason if isinstance(error, BadInput) else type(error).__name__
            place = f"{record.topic}:{record.partition}:{record.offset}"
            log.warning("%s is passed on without its codes (%s): POST it to /v1/enrich to see why", place, why)
            return Result("failed", Enriched(self.topic, record, record.value))
        return Result("unchanged" if value == record.value else "enriched", Enriched(self.topic, record, value))
