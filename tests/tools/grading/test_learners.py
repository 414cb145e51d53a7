"""Which learner owns which files, and which layouts are refused."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fishcps.homework.progress_store import SOLUTIONS_DIRECTORY_NAME
from fishcps.support.paths import CourseError
from fishcps.tools.cli import main
from fishcps.tools.grading.files import read_submissions
from fishcps.tools.grading.learners import identify_learners
from tests.homework.submission.builders import (
    LESSON_03,
    LESSON_05,
    POWER,
    STUB,
    build_hand_in_file,
    build_notebook,
    build_zip,
    expand_files,
    write_files,
)

UNANSWERED = build_notebook(STUB)
JO_03 = build_hand_in_file("Jo", "s1", LESSON_03)
LI_05 = build_hand_in_file("Li", "s2", LESSON_05)
ATTEMPT = "attempt_2027-01-05-10-03-44"
GRADESCOPE_RECEIPT = """\
submission_2001:
  :submitters:
  - :name: Jo Doe
    :sid: '007'
    :email: jo@example.org
  :created_at: 2027-01-05 10:03:44.861687000 Z
submission_2002:
  :submitters:
  - :name: Li
    :sid:
    :email: li@example.org
  - :name: Sam
    :sid: 9
"""
SITE_DOWNLOAD = [
    *("{03}.ipynb", "{05}.ipynb", (".fishcps-progress.jsonl", "{}")),
    ("solutions/{05}.ipynb", build_notebook(POWER, **{SOLUTIONS_DIRECTORY_NAME: True})),
    "earlier/2027-01-08 14.23.01/{03}.ipynb",
    "earlier/2027-01-08 14.23.01 (2)/{03}.ipynb",
    ("earlier/2027-01-09 09.00.00/hand-in-Li-s2.json", LI_05),
]


def describe_learners(source):
    """Return the lesson numbers of each learner in `source`, by name, id and lateness."""
    return {
        " ".join(filter(None, [x.name, x.id and f"#{x.id}", "late" * x.is_late])): " ".join(
            sorted(notebook.lesson.number for notebook in x.notebooks)
        )
        for x in identify_learners(read_submissions(source), source.name)
    }


ACCEPTED_LAYOUTS = {
    "Canvas": (
        [
            *("doejo_12_6710_{03}.ipynb", "doejo_LATE_12_6711_{05}-1.ipynb", "doejo_12_6712_x.pdf"),
            *("doejo_13_6713_{03}.ipynb", "wuli_14_text.html", "佐藤圭_15_6714_{05}.ipynb"),
            ("roesam_16_6715_work.zip", build_zip(["Jo/{03}.ipynb", "old/{03}.ipynb", "x.ipynb"])),
            *("anon_aB3x9_6716_{03}.ipynb", "LATE_anon_Zz001_6717_{03}.ipynb"),
            "hw1_17_6718_{05}.ipynb",
        ],
        {
            **{"doejo (12) #12 late": "03 05", "doejo (13) #13": "03", "wuli #14": ""},
            **{"佐藤圭 #15": "05", "roesam #16": "03 03 05", "hw1 #17": "05"},
            **{"anon_aB3x9 #anon_aB3x9": "03", "anon_Zz001 #anon_Zz001 late": "03"},
        },
    ),
    "two Canvas downloads": (
        ["tail calls/doejo_12_6710_{03}.ipynb", "CPS/doejo_12_6799_{05}.ipynb"],
        {"doejo #12": "03 05"},
    ),
    "dates in the position of Canvas's ids": (
        ["ann_10_15_{05}.ipynb", "bob_10_15_{05}.ipynb"],
        {"ann": "05", "bob": "05"},
    ),
    "Blackboard": (
        [
            *(f"HW_jdoe_{ATTEMPT}_{{03}}.ipynb", f"HW_jdoe_{ATTEMPT}_{{05}}.ipynb"),
            *((f"HW_jdoe_{ATTEMPT}.txt", "?"), "HW_jdoe_attempt_2027-01-06-09-00-00_{05}.ipynb"),
            *(f"{task}_a_wu_{ATTEMPT}_{{03}}.ipynb" for task in ("HW", "X")),
            *((f"{task}_a_wu_{ATTEMPT}.txt", "Name: Al Wu (a_wu)\r\n") for task in ("HW", "X")),
            f"HW_b_wu_{ATTEMPT}_{{05}}.ipynb",
            (f"HW_b_wu_{ATTEMPT}.txt", "\ufeffName: Bo Wu (b_wu)"),
        ],
        {"jdoe #jdoe": "03 05 05", "Al Wu #a_wu": "03 03", "Bo Wu #b_wu": "05"},
    ),
    "Moodle": (
        [
            "Jo_12_assignsubmission_file_/{03}.ipynb",
            "Jo_12_assignsubmission_onlinetext_/x.html",
            *(f"Li Wu_13_assignsubmission_file_{name}.ipynb" for name in ("{03}", "x")),
            "Li Wu_14_assignsubmission_file/{05}.ipynb",
        ],
        {"Jo #12": "03", "Li Wu (13) #13": "03 05", "Li Wu (14) #14": "05"},
    ),
    "Moodle groups": (
        ["Red team_assignsubmission_file/{03}.ipynb", "Blue_assignsubmission_file/{03}.ipynb"],
        {"Red team": "03", "Blue": "03"},
    ),
    "Brightspace": (
        [
            "397063-2557369 - Jo Doe - Sep 24, 2024 926 PM/{03}.ipynb",
            "397063-2557369 - Jo Doe - Sep 25, 2024 1002 AM/{03}.ipynb",
            *("397064-2557369 - Li Wu-Kim - 24 September 2024 2126 - {05}.ipynb", "index.html"),
        ],
        {"Jo Doe #397063": "03 03", "Li Wu-Kim #397064": "05"},
    ),
    "manaba": (
        [
            *("report-27-31/2027001@u11/{03}.ipynb", "report-27-31/2027001@u11/{05}.ipynb"),
            *("report-27-31/2027002@u12/{03}.ipynb", ("report-27-31/reportlist.xlsx", "PK")),
        ],
        {"2027001@u11 #2027001": "03 05", "2027002@u12 #2027002": "03"},
    ),
    "manaba, flat": (
        ["2027001@u11@{03}.ipynb", "2027001@u11@{05}.ipynb", "2027002@u12@{03}.ipynb"],
        {"2027001@u11 #2027001": "03 05", "2027002@u12 #2027002": "03"},
    ),
    "email addresses": (
        ["jo@example.org/{03}.ipynb", "li@example.org/{03}.ipynb"],
        {"jo@example.org": "03", "li@example.org": "03"},
    ),
    "two Moodle downloads, with hand-in files": (
        [
            (f"hw{n}/Jo_{n}_assignsubmission_file_/h.json", build_hand_in_file("Jo", "s1", lesson))
            for n, lesson in [(1, LESSON_03), (2, LESSON_05)]
        ],
        {"Jo #1": "03 05"},
    ),
    "Gradescope": (
        [
            *("export/submission_2001/{03}.ipynb", "export/submission_2002/{05}.ipynb"),
            ("export/submission_metadata.yml", GRADESCOPE_RECEIPT),
        ],
        {"Jo Doe #007": "03", "Li & Sam #li@example.org & 9": "05"},
    ),
    "Gradescope's receipt in UTF-16": (
        [
            "submission_2001/{03}.ipynb",
            ("submission_metadata.yml", GRADESCOPE_RECEIPT.encode("utf-16")),
        ],
        {"Jo Doe #007": "03"},
    ),
    "GitHub Classroom": (
        [f"cps-1-submissions/cps-1-{id}/{{03}}.ipynb" for id in ("jo", "jo-li")],
        {"jo #jo": "03", "jo-li #jo-li": "03"},
    ),
    "nbgrader's course directory": (
        [
            *("submitted/jo/ps1/{03}.ipynb", ("submitted/jo/ps1/timestamp.txt", "2027")),
            *("submitted/jo/cps/{05}.ipynb", "submitted/li/tails/{03}.ipynb"),
            *("source/ps1/{03}.ipynb", "autograded/jo/ps1/{03}.ipynb"),
        ],
        {"jo #jo": "03 05", "li #li": "03"},
    ),
    "nbgrader's exchange": (
        [f"inbound/jo+ps1+2027-01-0{day} 10_03_44.5 UTC+aB/{{03}}.ipynb" for day in (5, 6)],
        {"jo #jo": "03 03"},
    ),
    "a directory or zip each": (
        [
            *("Ada L/week 5/renamed.ipynb", "Ada L/week 3/x/{03}.ipynb", "pdf only/{05}.pdf"),
            (unicodedata.normalize("NFD", "やまだ 太郎/{05}.ipynb"), LESSON_03),
            *(("zoe.zip", build_zip(["../work/x.ipynb"])), "zoe/work/x.ipynb"),
            *("bo/old/{05}.ipynb", "bo/{05}.ipynb", "bo/{05} (1).ipynb", "cy/mine.ipynb"),
            "cy/{05}.ipynb",
            *("jsmith/{03}.ipynb", "jsmith2/{05}.ipynb", "roster.csv", ("{05}.ipynb", UNANSWERED)),
            *(("__MACOSX/._bo", "?"), (".DS_Store", "?")),
        ],
        {
            **{"Ada L": "03 05", "pdf only": "", "やまだ 太郎": "03", "zoe": "05 05"},
            **{"bo": "05 05 05", "cy": "05 05", "jsmith": "03", "jsmith2": "05"},
        },
    ),
    "a whole course directory": (
        [
            *("Jo/{03}.ipynb", ("Jo/{05}.ipynb", UNANSWERED), "Jo/{05}-Copy1.ipynb"),
            *("Jo/textbook/cps.py", ("Jo/glossary.ipynb", build_notebook())),
            *(("Jo/14-bookmark.json", "[1]"), "Jo/.ipynb_checkpoints/{05}-checkpoint.ipynb"),
        ],
        {"Jo": "03 05 05"},
    ),
    "the browser site's downloads": (
        [
            ("Ada.zip", build_zip(SITE_DOWNLOAD)),
            ("fishcps-work.zip", build_zip([*SITE_DOWNLOAD, ("h.json", JO_03)])),
            ("roesam_16_6715_fishcps-work.zip", build_zip(SITE_DOWNLOAD)),
        ],
        {"Ada": "03 05", "Jo #s1": "03 03 05", "roesam #16": "03 05"},
    ),
    "NAME - LESSON": (
        [
            *("Ada - {03}.ipynb", "ada - {05}.ipynb", "03_佐藤 - {05}.ipynb", "receipt.pdf"),
            *("Bo - {03}.ipynb", "Bo/{05}.ipynb"),
        ],
        {"Ada": "03 05", "03_佐藤": "05", "Bo": "03 05"},
    ),
    "learner=NAME": (
        [
            "learner=Jo Doe/doejo_LATE_12_6710_{03}.ipynb",
            *("learner=Jo Doe/Jo Smith - {05}.ipynb", "late/learner=Jo/{05}.ipynb"),
        ],
        {"Jo Doe #12 late": "03 05", "Jo": "05"},
    ),
    "hand-in files": (
        [
            *(("a.json", JO_03), ("b (1).txt", build_hand_in_file("jo", "S1", LESSON_05))),
            *(("y.json", LI_05), ("z.json", build_hand_in_file("Li", "s3", LESSON_03))),
            *(("wrong/h.json", build_hand_in_file("Sam", "", LESSON_03)), "wrong/{05}.ipynb"),
            ("doeal_12_67_h.json", build_hand_in_file("Al Doe", "s4", LESSON_03)),
            "doeal_12_68_{05}.ipynb",
            *((f"Tuesday/{x}.json", build_hand_in_file(x, "", LESSON_03)) for x in ("Bo", "Cy")),
        ],
        {
            **{"Jo #S1": "03 05", "Li (s2) #s2": "05", "Li (s3) #s3": "03", "Sam": "03 05"},
            **{"Al Doe #12": "03 05", "Bo": "03", "Cy": "03"},
        },
    ),
    "a hand-in file sent twice": (
        [("doejo_12_67_h.json", JO_03), ("h.json", JO_03)],
        {"Jo #12": "03 03"},
    ),
}


@pytest.mark.parametrize("container", ["directory", "zip", "zipped directory"])
@pytest.mark.parametrize("layout", ACCEPTED_LAYOUTS)
def test_layout_identifies_its_learners(layout, container, tmp_path):
    files, expected = ACCEPTED_LAYOUTS[layout]
    if container == "directory":
        source = write_files(tmp_path, files)
    else:
        prefix = "class/" if container == "zipped directory" else ""
        data = build_zip((prefix + path, content) for path, content in expand_files(files).items())
        source = write_files(tmp_path, [("class.zip", data)]) / "class.zip"
    assert describe_learners(source) == expected


@pytest.mark.parametrize(
    ("name", "files"), [("fishcps-work (1)", SITE_DOWNLOAD[:3]), ("Ada", SITE_DOWNLOAD)]
)
def test_site_download_by_itself_is_one_learner(name, files, tmp_path):
    write_files(tmp_path, [(f"{name}.zip", build_zip(files))])
    assert describe_learners(tmp_path / f"{name}.zip") == {name: "03 05"}
    assert describe_learners(write_files(tmp_path / name, files)) == {name: "03 05"}


def test_source_name_may_be_part_of_a_sites_naming(tmp_path):
    source = write_files(tmp_path / "cps-submissions", ["cps-jo/{03}.ipynb"])
    assert describe_learners(source) == {"jo #jo": "03"}


REFUSED_LAYOUTS = {
    "do not say whose": [
        ["{05}.ipynb", "{05} (1).ipynb"],
        ["ada.ipynb", "Jo_{03}.ipynb"],
        ["{05} - Jo.ipynb", "Lesson 5 - Li.ipynb"],
    ],
    "several people": [
        ["ann/ann - {03}.ipynb", "ann/bob - {05}.ipynb"],
        ["Tuesday/jo/{03}.ipynb", "Tuesday/li/{05}.ipynb"],
        ["Tuesday/s01/{03}.ipynb", "Tuesday/s02/{03}.ipynb"],
        [("Tuesday/h.json", JO_03), "Tuesday/li/{05}.ipynb"],
        [("Tuesday/h.json", JO_03), "Tuesday/Li - {05}.ipynb"],
        ["Lesson 5/jo.ipynb", "Lesson 5/li.ipynb"],
        ["submitted/Tuesday/jo/{03}.ipynb", "submitted/Tuesday/li/{03}.ipynb"],
        ["ada/hw_5_2027_final.ipynb", "bob/hw_5_2027_final.ipynb"],
        ["ece_101_27_sam.ipynb", "ece_101_28_bo.ipynb"],
        ["fall_2027_10_all/jo/{03}.ipynb", "fall_2027_10_all/li/{03}.ipynb"],
        ["Jo - {05}.ipynb", "Jo - {05} (1).ipynb"],
        [("Jo/a.json", JO_03), ("Jo/b.json", build_hand_in_file("Jo", "s11", LESSON_03))],
        [("Jo/h.json", JO_03), ("Li/h.json", JO_03)],
        [("doejo_12_67_h.json", JO_03), ("wuli_13_68_h.json", JO_03)],
        [("doejo_12_67_h.json", JO_03), ("doejo_12_68_h.json", LI_05)],
        [("a.json", JO_03), ("b.json", build_hand_in_file("Li", "s1", LESSON_05))],
        [(name, build_hand_in_file("Jo", "", LESSON_03)) for name in ("a.json", "b.json")],
    ],
    "one person": [
        ["Jo - {03}.ipynb", "Jo Smith - {05}.ipynb"],
        ["jo/{03}.ipynb", "jo_v2/{03}.ipynb"],
        ["late/jo/{05}.ipynb", "jo/{03}.ipynb"],
        ["Tuesday/Li - {05}.ipynb", "li/{03}.ipynb"],
        ["山田太郎 - {03}.ipynb", "山田 太郎 - {05}.ipynb"],
        ["José - {03}.ipynb", "Jose - {05}.ipynb"],
        ["doejo_12_6710_{03}.ipynb", "Jo Doe - {05}.ipynb"],
        ["learner=Jo/{05}.ipynb", ("h.json", JO_03)],
        [("a.json", JO_03), "Jo - {05}.ipynb"],
        [("a.json", JO_03), ("b.json", build_hand_in_file("Jo", "1", LESSON_05))],
        [(name, build_zip(["{03}.ipynb"])) for name in ("Jo.zip", "Jo (1).zip")],
        [f"hw{n}/Jo_{n}_assignsubmission_file_/{{03}}.ipynb" for n in (1, 2)],
        [f"HW_{x}_wu_{ATTEMPT}_{{03}}.ipynb" for x in "ab"],
    ],
}


@pytest.mark.parametrize(
    ("expected_error", "files"),
    [
        pytest.param(error, files, id=" ".join(expand_files(files)))
        for error, layouts in REFUSED_LAYOUTS.items()
        for files in layouts
    ],
)
def test_refusal_names_the_files_and_learner_directory_resolves_it(expected_error, files, tmp_path):
    source = write_files(tmp_path / "class", files)
    with pytest.raises(SystemExit, match=expected_error) as refusal:
        main(["grade", str(source)])
    assert all(path in str(refusal.value) for path in expand_files(files))
    assert list(tmp_path.iterdir()) == [source]
    resolved = describe_learners(write_files(tmp_path / "fixed" / "learner=Jo", files).parent)
    assert [learner.partition(" #")[0] for learner in resolved] == ["Jo"]


def test_notebook_beside_two_peoples_hand_in_files_has_no_owner(tmp_path):
    write_files(tmp_path, [("x/a.json", JO_03), ("x/b.json", LI_05), "x/{05}.ipynb"])
    with pytest.raises(CourseError, match="(?s)do not say whose.*\n  x/05-cps.ipynb$"):
        describe_learners(tmp_path)


PATH_TEMPLATES = [
    "{name}/{lesson}.ipynb",
    "{name}/fishcps-course/{lesson}-Copy1.ipynb",
    "{name}/week {n}/answers{n}.ipynb",
    "{name} - {lesson}.ipynb",
    "learner={name}/{lesson}.ipynb",
    "{login}_{id}_{id}{n}_{lesson}.ipynb",
    "{name}_{id}_assignsubmission_file_/{lesson}.ipynb",
    f"HW_{{login}}_{ATTEMPT}_{{lesson}}.ipynb",
    "upload {id}{n}.json",
    "{name}/upload {n}.json",
]
PEOPLE = st.dictionaries(
    st.sampled_from(["Jo", "Sam Smith", "Li Wu", "佐藤 圭", "s03", "O'Neil, May"]),
    st.tuples(st.sampled_from(PATH_TEMPLATES), st.sets(st.sampled_from([3, 5]), min_size=1)),
    min_size=1,
)


@settings(max_examples=100)
@given(PEOPLE, st.sampled_from(["", "Tuesday/", "2027/Spring/"]))
def test_nobody_is_merged_or_split(tmp_path_factory, people, wrapper):
    files, expected = {"roster.csv": "a,b"}, []
    for id, (name, (template, numbers)) in enumerate(people.items(), 11):
        expected.append(set())
        for n in numbers:
            lesson, notebook = {3: ("03-tail-calls", LESSON_03), 5: ("05-cps", LESSON_05)}[n]
            login = "".join(filter(str.isalnum, name.lower()))
            path = wrapper + template.format(name=name, login=login, id=id, n=n, lesson=lesson)
            files[path] = build_hand_in_file(name, id, notebook) if ".json" in path else notebook
            expected[-1].add(path)
    directory = write_files(tmp_path_factory.mktemp("class"), [("c.zip", build_zip(files.items()))])
    try:
        learners = identify_learners(read_submissions(directory / "c.zip"), "c.zip")
    except CourseError:
        assert wrapper  # only an undeclared extra directory may be refused
        return
    actual = {frozenset(str(file.path) for file in learner.files) for learner in learners}
    assert actual == set(map(frozenset, expected))


@pytest.mark.parametrize(
    ("name", "encoding"), [("06_田中圭", "cp932"), ("やまだ", "utf-8"), ("René", "cp437")]
)
def test_zip_member_name_is_decoded(name, encoding, tmp_path):
    encoded = name.encode(encoding)  # in cp932, 圭 contains the byte of a backslash
    placeholder = "x" * len(encoded)
    data = build_zip([f"{placeholder}/a.ipynb"]).replace(placeholder.encode(), encoded)
    assert describe_learners(write_files(tmp_path, [("c.zip", data)]) / "c.zip") == {name: "05"}
