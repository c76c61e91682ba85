import pytest

from gdl import GdlError
from gdl.files import read_source, replacing, write_text


def test_a_failed_write_leaves_the_old_file_and_no_scratch(tmp_path):
    target = tmp_path / "kept.txt"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(target, keep=()) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", "old")]


def test_a_write_keeps_the_mode_and_goes_through_a_link(tmp_path):
    target, link = tmp_path / "real", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_text(link, "new", keep=())
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)


@pytest.mark.parametrize(("name", "cause"), [("missing", "No such file"), (".", "regular"), ("latin", ":2: .*UTF-8")])
def test_unreadable_files_name_the_cause(tmp_path, name, cause):
    (tmp_path / "latin").write_bytes("game\n# é".encode("latin-1"))
    with pytest.raises(GdlError, match=cause):
        read_source(tmp_path / name)
