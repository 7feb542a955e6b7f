"""make install, deb and dist. lab/test_lab_tiering.py runs meltdown from the .deb."""

import json
import os
import re
import subprocess

import pytest
from conftest import NOBODY, make

pytestmark = pytest.mark.slow


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file())


@pytest.fixture(scope="module")
def prefix(make_tool):
    folder = make_tool().folder / "usr"
    make("install", f"PREFIX={folder}")
    return folder


def test_install_and_uninstall_touch_only_their_own(tmp_path):
    stage = tmp_path / "a stage"
    (stage / "opt/bin").mkdir(parents=True)
    (stage / "opt/bin/tierbench-mine").touch()
    make("install", f"DESTDIR={stage}", "PREFIX=/opt")
    assert re.fullmatch(r"tierbench \d+\.\d+\.\d+\n", output(stage / "opt/bin/tierbench", "--version"))
    assert "ExecStopPost=/opt/bin/tierbench restore" in (stage / "opt/lib/systemd/system/tierbench-nightly.service").read_text()
    make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt")
    assert files(stage) == ["opt/bin/tierbench-mine"]


def test_every_command_has_a_page_with_every_flag(prefix):
    commands = re.findall(r"^  (\w+) ", output(prefix / "bin/tierbench", "--help"), re.M)
    scripts = {"nightly", "bisect", "fleet"}
    assert scripts < set(commands)
    for name in commands:
        usage = output(*([prefix / f"bin/tierbench-{name}"] if name in scripts else [prefix / "bin/tierbench", name]), "--help")
        assert usage.startswith(f"Usage: tierbench{'-' if name in scripts else ' '}{name} ")
        page = output("man", "-l", prefix / f"share/man/man1/tierbench-{name}.1", env={**os.environ, "MANWIDTH": "999", "LC_ALL": "C"})
        assert f"tierbench-{name} - " in page and set(re.findall("--[a-z-]+", usage)) <= set(re.findall("--[a-z-]+", page))


@pytest.mark.parametrize("line, words", [("co", "compare"), ("run mel", "meltdown"), ("run quick --lab-k", "--lab-kernel"),
                                         ("compare a b --format j", "json junit"), ("run quick --set run.tri", "run.trials= run.trials_max="),
                                         ("nightly --pin", "--pin --pin-also")])
def test_completion(prefix, line, words):
    script = f""". share/bash-completion/completions/tierbench; COMP_WORDS=(bin/tierbench {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _tierbench bin/tierbench "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
    assert output("bash", "-c", script, cwd=prefix).strip() == words


def test_systemd_accepts_the_units(prefix):
    done = subprocess.run(["systemd-analyze", "verify", *(prefix / "lib/systemd/system").iterdir()], capture_output=True, text=True,
                          env={**os.environ, "MANPATH": str(prefix / "share/man")})
    assert done.returncode == 0 and "tierbench" not in done.stderr + done.stdout


def test_the_deb_names_what_it_needs(deb):
    depends = output("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ("libhwloc15", "liburing2", "libnvme1", "libgomp1"))


def test_the_bundle_runs_in_a_bare_root(tb):
    root = tb.folder / "root"
    for name in "any where", "proc", "sys", "dev", "tmp":
        (root / name).mkdir(parents=True)
    (root / "tmp").chmod(0o777)
    output("tar", "-xf", make("dist"), "-C", root / "any where", "--strip-components=1")
    enter = 'for d in proc sys dev; do mount --rbind /$d root/$d; done; exec chroot "$@"'
    output("unshare", "--mount", *([] if NOBODY else ["--map-root-user"]), "sh", "-ec", enter, "sh", *(["--userspec=65534:65534"] if NOBODY else []),
           "root", "/any where/bin/tierbench", "run", "quick", "--set=run.steps=50", "--set=run.trials=1", "-o", "/tmp/out",
           cwd=tb.folder, env=tb.environment)
    bundled = json.loads((root / "tmp/out/summary.json").read_text())["cells"][0]
    assert bundled["checksum"] == tb.run("quick", "--set=run.steps=50", "--set=run.trials=1")["cells"][0]["checksum"]
    sources = (root / "any where/share/doc/tierbench/libraries/SOURCES").read_text()
    assert all(path.name in sources for path in (root / "any where/lib/tierbench/runtime").glob("lib*"))
