"""The columns of a candidate code's row of evidence. Each stage fills in its own."""

GUESS = 0
"""Log-odds that the code is right, which a network then corrects. A small archive leaves them much as they are."""

# From the shortlist: the neighbours' votes, the cues, the code's name, and the story as a whole.
# Those before NEAREST are sums, and are given as their square roots.
VOTE, CLOSE_VOTE, SURE_CUES, CUES, NAME_WEIGHT, NEAREST, SUREST_CUE, BEST_CUE, NAME, TOP, CROWD, LENGTH = range(1, 13)

# From the code's own model, then by how much the code leads or trails the best other one in its scheme.
LINEAR, NAME_PRECISION, LINEAR_LEAD, VOTE_LEAD, CUES_LEAD = range(13, 18)

# The same for every story.
TRAITS = 18
FREQUENCY, BIAS, NAME_RECALL, SCHEME_CODES, SCHEME_SIZE = range(5)

FIRST_PASS = 23

# From the story's other likely codes.
IMPLIED, IMPLIED_MEAN, IMPLIES, IMPLIES_MISSING, LIFT, RIVALS, BEST_RIVAL, OTHERS = range(23, 31)

SECOND_PASS = 31
