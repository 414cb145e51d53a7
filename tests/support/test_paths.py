"""Telling library code from the learner's."""

import json

from fishcps import naive
from fishcps.support.paths import PACKAGE_DIRECTORY, is_library_file


def test_the_package_and_the_standard_library_are_library_code():
    assert is_library_file(naive.__file__) and is_library_file(json.__file__)
    assert not is_library_file(__file__)


def test_the_package_is_library_code_through_a_symbolic_link(tmp_path):
    (tmp_path / "linked").symlink_to(PACKAGE_DIRECTORY)
    assert is_library_file(str(tmp_path / "linked" / "naive.py"))


def test_a_cell_is_never_library_code_whatever_the_working_directory(monkeypatch):
    monkeypatch.chdir(PACKAGE_DIRECTORY)
    assert not is_library_file("<cell 1>")
