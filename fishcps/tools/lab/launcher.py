"""Starts JupyterLab on a learner's copy of the course, with kernels on the current Python."""

import os
import shlex
import sysconfig
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyterlab.labapp import LabApp

from fishcps.support.paths import CourseError
from fishcps.support.translation import get_language
from fishcps.tools.lab.handout import COURSE_DIRECTORY_VARIABLE

_DEFAULT_OPTIONS = {
    "--ip": "127.0.0.1",
    "--ServerApp.allow_root": "True",  # root is the only user in most containers
    "--ServerApp.kernel_spec_manager_class": f"{__name__}.CurrentPythonKernelSpecManager",
    "--MappingKernelManager.transport_encryption": "auto",
    "--LabApp.default_url": "/lab/tree/00-start-here.ipynb",
}
# Switches off the news pop-up, and the menus that nbgrader adds for authors. The subdirectory of
# each language selects JupyterLab's language pack.
CONFIG_DIRECTORY = Path(__file__).with_name("jupyter")


class CurrentPythonKernelSpecManager(KernelSpecManager):
    """Searches no directories, so the only kernel is the one for `sys.executable`."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


class CurrentPythonKernelManager(AsyncKernelManager):
    """Starts a kernel on `sys.executable`."""

    def _kernel_spec_manager_default(self) -> KernelSpecManager:
        return CurrentPythonKernelSpecManager()

    def _transport_encryption_default(self) -> str:
        return "auto"


def split_arguments(arguments: list[str]) -> tuple[str | None, list[str]]:
    """Split `arguments`, such as `--port 9000 work`, into a directory and JupyterLab's options."""
    directories: list[str] = []
    options: list[str] = []
    expects_value = False
    for argument in arguments:
        is_option = argument.startswith("-")
        (options if is_option or expects_value else directories).append(argument)
        expects_value = (
            is_option and "=" not in argument and argument.lstrip("-") not in LabApp.flags
        )
    if len(directories) > 1:
        raise CourseError(f"Name one directory, in quotes if it has spaces, not {directories}.")
    return (directories[0] if directories else None), options


def launch_jupyterlab(directory: Path, options: list[str]) -> None:
    """Serve `directory` until the server is stopped. `options` override the defaults."""
    given = {option.partition("=")[0].replace("ServerApp.ip", "ip") for option in options}
    defaults = [f"{name}={value}" for name, value in _DEFAULT_OPTIONS.items() if name not in given]
    # So that `fishcps solutions` works in a cell or terminal, with no environment activated.
    _prepend_search_path("PATH", sysconfig.get_path("scripts"))
    os.environ[COURSE_DIRECTORY_VARIABLE] = str(directory.resolve())
    if shell := os.environ.get("SHELL"):  # the default, a login shell, would set PATH afresh
        defaults.append(f"--ServerApp.terminado_settings=shell_command={shlex.quote(shell)}")
    for config_directory in CONFIG_DIRECTORY, CONFIG_DIRECTORY / get_language():
        _prepend_search_path("JUPYTER_CONFIG_PATH", str(config_directory))
    LabApp.launch_instance([f"--ServerApp.root_dir={directory.resolve()}", *defaults, *options])


def _prepend_search_path(variable: str, directory: str) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [directory, os.environ.get(variable)]))
