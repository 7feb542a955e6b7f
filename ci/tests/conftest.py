"""Fixtures. Tests never touch this machine's kernel: tierbench runs unprivileged, even when the
tests run as root, and everything that needs root happens in the lab's guest."""

import ctypes
import errno
import fcntl
import json
import os
import platform
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TIERBENCH_BUILD", "build")
FIXTURE = ROOT / "ci/fixtures/format-1"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def open_folder(parent=None):
    """A folder that the unprivileged user can use, which pytest's own are not."""
    folder = Path(tempfile.mkdtemp(prefix="tierbench-test-", dir=parent))
    folder.chmod(0o777)
    return folder


class Tierbench:
    def __init__(self, programs, folder, cache):
        self.program = programs / "tierbench"
        self.folder = folder
        self.runs = 0
        self.environment = {key: value for key, value in os.environ.items() if not key.startswith("TIERBENCH_")}
        self.environment.update(TIERBENCH_LAB_ACCEL="tcg", LC_ALL="C.UTF-8", HOME=str(folder),
                                TIERBENCH_CACHE=cache, TIERBENCH_STATE_DIR=str(folder / "state"),
                                TIERBENCH_LOCK=folder.name)

    def start(self, *arguments, script=None, **options):
        program = self.program.with_name(script) if script else self.program
        return subprocess.Popen([program, *map(str, arguments)], cwd=self.folder, env=self.environment,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                                **{"stdin": subprocess.DEVNULL, **options}, **NOBODY)

    def __call__(self, *arguments, status=0, **options):
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=900)
            finally:
                process.kill()
        assert process.returncode == status, stderr + stdout
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return name

    def text(self, path):
        return (self.folder / path).read_text()

    def load(self, path):
        return json.loads(self.text(path))

    def run(self, profile, *arguments, status=0):
        """Runs a profile, given as a name or as text, and gives its summary."""
        self.runs += 1
        self.result = f"result{self.runs}"
        if "[" in profile:
            profile = self.write(f"profile{self.runs}.ini", profile)
        if not any(str(word).startswith("--lab") for word in arguments):
            arguments = ("--set", "run.collectors=unprivileged", *arguments)
        self.last = self("run", profile, "-o", self.result, *arguments, status=status)
        return self.load(f"{self.result}/summary.json")

    def guest(self, script, *arguments):
        """Runs a shell script in the guest, with ci/tests/guest.sh's helpers."""
        self.write("script.sh", (ROOT / "ci/tests/guest.sh").read_text() + script)
        return self("lab", "--lab-fast", "384M", "--lab-slow", "256M", "--lab-timeout", "6m",
                    *arguments, "--", "sh", "script.sh")

    def copy_fixture(self, name="copy"):
        shutil.copytree(FIXTURE, self.folder / name)
        for path in [self.folder / name, *(self.folder / name).iterdir()]:
            path.chmod(0o777)
        return self.folder / name


def make(*arguments, copy_to=None):
    """Gives the last line that make printed, which for a package is its path. Test processes take turns at the build folder."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    with open(BUILD / "tests.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = subprocess.run(["make", "-s", f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments],
                              cwd=ROOT, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        last = done.stdout.strip().split("\n")[-1]
        return shutil.copy(ROOT / last, copy_to) if copy_to else last


def denying(*calls):
    """A preexec_fn that makes these system calls fail with EPERM, as a container's filter does."""
    numbers = {"x86_64": {"perf_event_open": 298, "mbind": 237, "io_uring_setup": 425},
               "aarch64": {"perf_event_open": 241, "mbind": 235, "io_uring_setup": 425}}[platform.machine()]
    load_number, jump_if_equal, answer, fail, allow = 0x20, 0x15, 0x06, 0x50000, 0x7fff0000
    steps = [(load_number, 0, 0, 0)]
    for call in calls:
        steps += [(jump_if_equal, 0, 1, numbers[call]), (answer, 0, 0, fail | errno.EPERM)]
    steps.append((answer, 0, 0, allow))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))

    def install():
        prctl, set_no_new_privs, set_seccomp, filter_mode = ctypes.CDLL(None).prctl, 38, 22, 2
        assert prctl(set_no_new_privs, 1, 0, 0, 0) == 0
        assert prctl(set_seccomp, filter_mode, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0) == 0

    return install


def by_policy(summary):
    return {cell["policy"]: cell for cell in summary["cells"]}


def median(cell, metric):
    return cell["metrics"][metric]["median"]


@pytest.fixture(scope="session")
def make_tool():
    top = open_folder()
    cache = os.environ.get("TIERBENCH_CACHE") or str(top / "cache")

    def new_tool(build=BUILD):
        programs = top / "-".join(build.parts[-2:])
        if not programs.exists():
            programs.mkdir()
            for name in ("tierbench", "tierbench-worker"):
                shutil.copy(build / name, programs)
            for name in ("common.sh", "nightly", "bisect", "fleet"):
                shutil.copy(ROOT / "ci" / name, programs)
            for path in [programs, *programs.iterdir()]:
                path.chmod(0o755)
        return Tierbench(programs, open_folder(top), cache)

    previous = os.umask(0o022)
    yield new_tool
    os.umask(previous)
    if not os.environ.get("TIERBENCH_KEEP"):
        shutil.rmtree(top)


@pytest.fixture(scope="session")
def deb(tmp_path_factory):
    return make("deb", copy_to=tmp_path_factory.mktemp("deb"))


@pytest.fixture
def ssd():
    """A folder on a real filesystem, which /tmp need not be."""
    folder = open_folder("/var/tmp")
    yield folder
    for path in folder.iterdir():
        path.unlink()
    folder.rmdir()


@pytest.fixture
def tb(make_tool):
    return make_tool()


@pytest.fixture
def checked(make_tool):
    """The build with ASan and UBSan. A finding changes the exit status, and so fails the test."""
    tool = make_tool(BUILD / "sanitize")
    tool.environment.update(ASAN_OPTIONS="exitcode=99", UBSAN_OPTIONS="exitcode=99")
    return tool


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "disable-dev-shm-usage", *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: boots a guest, starts a browser or cross-compiles")
    config.addinivalue_line("markers", "long: a slow test that only make test-all runs")


def pytest_collection_modifyitems(items):
    """Whole files are dealt to processes, so the longest go first."""
    items.sort(key=lambda item: item.path.stem not in ("test_lab_guards", "test_lab_recovery", "test_lab_tiering"))


def pytest_unconfigure(config):
    """The last line. With TIERBENCH_TALLY, it includes the earlier passes that were given that file."""
    if hasattr(config, "workerinput"):
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed = (sum(len(stats.get(kind, [])) for kind in kinds) for kinds in (["passed"], ["failed", "error"]))
    if tally := os.environ.get("TIERBENCH_TALLY"):
        with open(tally, "a") as file:
            print(passed, failed, file=file)
        passed, failed = (sum(map(int, column)) for column in zip(*map(str.split, Path(tally).read_text().splitlines())))
    print(f"{passed} passed, {failed} failed")
