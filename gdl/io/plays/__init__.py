"""The data of an experiment, to and from `Plays`."""

from gdl.io.plays.writing import check_log_path, plays_frame, write_plays

__all__ = ["check_log_path", "plays_frame", "write_plays"]
