"""What can be wrong with the data of an experiment."""

from gdl.diagnostics import Problem

BAD_COLUMNS = Problem("I020", "data-columns", "The data of an experiment lack a column, or have it twice.")
BAD_VALUE = Problem("I021", "data-value", "A cell is not the round, subject, player or parameter that it should be.")
ILLEGAL_MOVE = Problem("I022", "illegal-move", "The data have a move that the game does not allow there.")
BAD_GROUP = Problem("I023", "bad-group", "A group lacks a member, has one too many, or its members' rows disagree.")
REPEATED_ROUND = Problem("I024", "repeated-round", "A subject plays a round twice.")
WRONG_LENGTH = Problem("I025", "wrong-length", "A group's moves stop before the game ends, or go on after it.")
NOT_SYMMETRIC = Problem("I026", "not-symmetric", "The data give no roles, and the game is not symmetric.")
NO_PLAYS = Problem("I027", "no-plays", "The data hold no whole play.")
UNFINISHED = Problem("I028", "unfinished-play", "A blank action cuts a play short.", severity="warning")
ASSUMED = Problem("I029", "assumed-layout", "The data can be read in more than one way.", severity="warning")
