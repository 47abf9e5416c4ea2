"""What a source of evidence is fitted on: one fold's training stories, or the whole archive."""

from typing import NamedTuple

import numpy as np

from wirecoder.classifier.compiled import Array, Rows
from wirecoder.classifier.index.archive import Archive


class Shortlisted(NamedTuple):
    """Pairs of a story and a code that was shortlisted for it while it was held out, in order of code."""

    stories: Array
    codes: Array
    right: Array
    """Whether the story truly has the code."""
    named: Array
    """Whether the story's text has the code's whole name."""


class Sample:
    """The stories of an archive that are true in `members`. Stories, terms and codes keep the archive's numbers."""

    def __init__(self, archive: Archive, members: Array) -> None:
        segment = archive.segment
        self.archive, self.members, self.size = archive, members, int(members.sum())
        self.story_codes = segment.codes.where(members[segment.codes.owners]).matrix(len(archive.codes))
        """A SciPy matrix of stories by codes. The row of a story that is no member is empty."""
        self.code_stories = Rows.from_matrix(self.story_codes.T)
        """For each code, the members that have it."""
        self.counts = self.code_stories.lengths
        """For each code, how many members have it."""
        left_out = segment.vectors.take(np.flatnonzero(~members)).keys
        self.frequencies = segment.lexicon.frequencies - np.bincount(left_out, minlength=segment.lexicon.width)
        """For each term, how many members have it."""
        self.schemes = archive.schemes()[1].astype(np.uint32)
        """For each code, the number of its scheme."""
        self.all_shortlisted: Shortlisted | None = None
        """Of the whole archive. The fit sets it once every fold has been shortlisted."""

    def shortlisted(self) -> Shortlisted:
        """The members' candidates. The source that makes the shortlists cannot ask for them."""
        assert self.all_shortlisted is not None
        of_members = self.members[self.all_shortlisted.stories]
        return Shortlisted(*(column[of_members] for column in self.all_shortlisted))
