"""Fixtures. Tests never touch this machine's kernel: tierbench runs unprivileged, even when the
tests run as root, and everything that needs root happens in the lab's guest."""

import contextlib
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

pytest.register_assert_rewrite("guests")
from guests import GUESTS, Guest, qemu_arguments

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TIERBENCH_BUILD", "build")
FIXTURE = ROOT / "ci/fixtures/format-1"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
# Work is dealt out in this order, so that the longest does not start last. The rest follows.
LONGEST_FIRST = ["plain_guest", "rough_guest", "test_lab_tiering", "card_guest", "test_lab_kernels", "three_tier_guest", "test_lab", "test_lab_qualify", "kmem_guest"]
RUNNING = pytest.StashKey()


def open_folder(parent=None):
    """A folder that the unprivileged user can use, which pytest's own are not."""
    folder = Path(tempfile.mkdtemp(prefix="tierbench-test-", dir=parent))
    folder.chmod(0o777)
    return folder


def top_folder():
    """It holds the folders of all tests, and every test process has the same."""
    return Path(os.environ["TIERBENCH_TEST_FOLDER"])


def once(name, produce):
    """Gives what `produce` does, which must fit JSON. Only the first test process to ask calls it; the others wait."""
    with open(top_folder() / f"{name}.json", "a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        if not file.read():
            file.write(json.dumps(produce()))
        file.seek(0)
        return json.load(file)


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
    numbers = {"x86_64": {"perf_event_open": 298, "mbind": 237, "move_pages": 279, "io_uring_setup": 425},
               "aarch64": {"perf_event_open": 241, "mbind": 235, "move_pages": 239, "io_uring_setup": 425}}[platform.machine()]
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
    # The name is awkward on purpose: QEMU's flags take a comma for a separator.
    cache = os.environ.get("TIERBENCH_CACHE") or str(top_folder() / "fresh, cache")
    own = open_folder(top_folder())

    def new_tool(build=BUILD):
        programs = own / "-".join(build.parts[-2:])
        if not programs.exists():
            programs.mkdir()
            for name in ("tierbench", "tierbench-worker"):
                shutil.copy(build / name, programs)
            for name in ("common.sh", "nightly", "bisect", "fleet"):
                shutil.copy(ROOT / "ci" / name, programs)
            for path in [programs, *programs.iterdir()]:
                path.chmod(0o755)
        return Tierbench(programs, open_folder(top_folder()), cache)

    previous = os.umask(0o022)
    yield new_tool
    os.umask(previous)


@pytest.fixture(scope="session")
def deb():
    return once("deb", lambda: make("deb", copy_to=str(top_folder())))


@pytest.fixture(scope="session")
def fetch_kernel(make_tool):
    """Has the lab fetch a kernel, without booting it. Gives whether it was cached already, and what the lab said."""
    def fetch(release):
        tool = make_tool()
        was_cached = Path(tool.environment["TIERBENCH_CACHE"], "kernels", release).exists()
        return was_cached, tool("lab", f"--lab-kernel={release}", *qemu_arguments("-version"), "--", "true", status=3).stderr

    return lambda release: once(f"kernel-{release}", lambda: fetch(release))


@pytest.fixture(scope="session")
def default_kernel(fetch_kernel):
    """For a test that boots a guest of its own."""
    return fetch_kernel("6.12")


@pytest.fixture(scope="session")
def own_guest(make_tool, fetch_kernel):
    """For a `with` block: a guest that no other test shares."""
    @contextlib.contextmanager
    def start(kernel, *flags):
        fetch_kernel(kernel)
        guest = Guest(make_tool, kernel, lambda _: flags)
        try:
            yield guest
        finally:
            guest.stop()

    return start


def guest_fixture(name):
    @pytest.fixture(scope="session", name=name)
    def shared_guest(request, make_tool, fetch_kernel):
        kernel, make_flags = GUESTS[name]
        fetch_kernel(kernel)
        guest = request.config.stash[RUNNING][name] = Guest(make_tool, kernel, make_flags)
        yield guest
        guest.stop()

    return shared_guest


globals().update({name: guest_fixture(name) for name in GUESTS})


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
    config.addinivalue_line("markers", "long: a slow test that only `make test-all` runs")
    config.stash[RUNNING] = {}
    if not hasattr(config, "workerinput"):
        os.environ["TIERBENCH_TEST_FOLDER"] = str(open_folder())


def group_of(item):
    """The tests of a shared guest stay in one process, and so do the other slow tests of a file, for their fixtures."""
    guest = next((name for name in GUESTS if name in item.fixturenames), None)
    return guest or (item.path.stem if item.get_closest_marker("slow") else None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def rank(item):
        group = group_of(item)
        return LONGEST_FIRST.index(group) if group in LONGEST_FIRST else len(LONGEST_FIRST) + (not group), group or ""

    items.sort(key=rank)
    for item in filter(group_of, items):
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
        item.extra_keyword_matches.add(group_of(item))


def pytest_runtest_teardown(item, nextitem):
    """A guest stops after its last test."""
    for name, guest in item.config.stash[RUNNING].items():
        if not nextitem or name not in nextitem.fixturenames:
            guest.stop()


def pytest_unconfigure(config):
    """Prints the last line."""
    if hasattr(config, "workerinput"):
        return
    if not os.environ.get("TIERBENCH_KEEP"):
        shutil.rmtree(top_folder())
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed = (sum(len(stats.get(kind, [])) for kind in kinds) for kinds in (["passed"], ["failed", "error"]))
    print(f"{passed} passed, {failed} failed")
