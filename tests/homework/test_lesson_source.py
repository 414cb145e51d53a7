"""The parser of lesson sources."""

import pytest

from fishcps.homework.lesson_source import read_lesson_cells
from fishcps.support.paths import CourseError

SOURCE = """\
# %% [markdown] tags=["predict"]
# # Title
#
#     indented

# %%
# a comment
# %load_ext fishcps.amb


# %% active="ipynb" tags=["live-only"]
# %%amb all
# (amb 1 2)

# %% nbgrader={"grade_id": "01-f-check", "grade": true, "points": 2}
check("01-f", f)

# %%
x

# %%
x
"""


def parse_source(directory, source):
    (directory / "01-lesson.py").write_text(source, encoding="utf-8")
    return read_lesson_cells(directory / "01-lesson.py")


def test_cells_have_their_type_source_tags_and_id(tmp_path):
    cells = parse_source(tmp_path, SOURCE)
    assert [(cell.cell_type, cell.source, cell.tags) for cell in cells[:3]] == [
        ("markdown", "# Title\n\n    indented", ["predict"]),
        ("code", "# a comment\n%load_ext fishcps.amb", []),
        ("code", "%%amb all\n(amb 1 2)", ["live-only"]),
    ]
    assert cells[3].nbgrader == {"grade_id": "01-f-check", "grade": True, "points": 2}
    assert [cell.id for cell in cells[3:]] == ["01-f-check", "2d711642", "2d711642-1"]  # SHA-256


@pytest.mark.parametrize(
    ("source", "message"),
    [("# %% [raw]\nx", "not supported: # %% .raw."), (SOURCE * 2, "grade_id 01-f-check twice")],
)
def test_a_malformed_source_is_rejected(source, message, tmp_path):
    with pytest.raises(CourseError, match=message):
        parse_source(tmp_path, source)
