"""Bounds on input, all well above what real feeds bring. Past one, input is refused as `too_large`."""

MESSAGE_BYTES = 4 * 1024 * 1024
"""One message on a topic, one HTTP request body, or one story in a file."""

RECORD_BYTES = 2 * MESSAGE_BYTES
"""What the service's topics accept: room for a message at the limit inside a fact or a dead letter."""

NESTING = 64
ITEMS_PER_MESSAGE = 1000
CODES_PER_STORY = 1000
ID_LENGTH = 1024
CODE_LENGTH = 512

ORIGIN_LENGTH, AGENCY_CODES = 256, 100
"""A longer desk, source, slug, byline or dateline is cut short, and so is a longer list of an agency's codes."""
