"""The data of an experiment, to and from `Plays`.

`sources` and `z_tree` make a table, and `columns` says what is where in it. `treatments`, `roles` and `roster` find
each row's game, player and group. `entries` queues the actions, and `walking` follows them down the tree.
"""

from gdl.io.plays.reading import read_plays
from gdl.io.plays.writing import check_log_path, plays_frame, write_plays

__all__ = ["check_log_path", "plays_frame", "read_plays", "write_plays"]
