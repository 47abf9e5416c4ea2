"""What every fact shares."""

from typing import ClassVar

from msgspec import Struct


class BaseFact(Struct, tag_field="fact", omit_defaults=True, gc=False):
    """Each kind states its tag, which is stored: renaming a class must not change it.

    Readers ignore fields that they do not know, so a field with a default can be added within a format.
    """

    FORMAT: ClassVar[int] = 1
    """The lowest format of the topic in which this kind may be written. Older replicas stop at a later format."""
