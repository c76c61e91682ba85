"""Models to and from other tools' files, arrays and environments."""
