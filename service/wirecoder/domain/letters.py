"""Which letters count as one in a story's text, and which scripts have no spaces. The model and the rules agree."""

# Korean has spaces, but its particles are joined to the word before. East Asian punctuation is kept, because it tells
# one kind of writing from another.
UNSPACED_RANGES = (
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x25A0, 0x26FF),  # bullets and stars
    (0x2E80, 0x9FFF),  # punctuation, kana, ideographs
    (0xAC00, 0xD7AF),  # Hangul
    (0xF900, 0xFAFF),  # compatibility ideographs
    (0xFF61, 0xFF9D),  # half-width kana
)

# Letters that writers and keyboards use for one another. Accents that tell words apart, as in French, are kept.
VARIANTS = {
    "ıİ": "i",  # Turkish capitals do not show which i they are.
    "șȘ": "ş",
    "țȚ": "ţ",
    "œŒ": "oe",
    "ёЁ": "е",
    "أإآٱ": "ا",
    "ىیئ": "ي",
    "ک": "ك",
    "ةۀہھ": "ه",
    "ؤ": "و",
}

GREEK = (*range(0x370, 0x400), *range(0x1F00, 0x2000))
"""Greek in capitals has no accents."""

OPTIONAL_MARKS = (*range(0x591, 0x5BE), 0x5BF, 0x5C1, 0x5C2, 0x5C7, 0x640, *range(0x64B, 0x660), 0x670)
"""Hebrew and Arabic vowel marks, which most text leaves out, and the Arabic stretching stroke."""
