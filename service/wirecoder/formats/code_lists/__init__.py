"""Where each format keeps a story's codes, and how wirecoder's own are written there and told from people's.

Each module gives a `CodeList` for one story. `marks` has what they share.
"""
