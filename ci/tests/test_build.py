"""The unit-test programs, and what must hold of the tree and its builds."""

import os
import json
import platform
import random
import re
import shutil
import subprocess

import pytest
import scipy.stats
from conftest import BUILD, ROOT
from synthetic import welch_half_width


def output(*command, **options):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("build", [".", "sanitize"])
@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("ci/unit/test_*.c")))
def test_unit(name, build, record_property):
    log = output(BUILD / build / "unit" / name)
    assert "[       OK ]" in log
    for skipped in set(re.findall(r"\[  SKIPPED \] (\w+)", log)):
        record_property("unit skipped", skipped)


def test_welch_agrees_with_scipy():
    draw = random.Random(1)
    pairs = [[[draw.gauss(mean, draw.uniform(0.1, 3)) for _ in range(draw.choice([2, 3, 5, 30, 2000]))]
              for mean in (0, draw.uniform(0, 3))] for _ in range(200)]
    ours = output(BUILD / "unit/print_welch", input="\n".join(map(json.dumps, pairs))).split()
    assert list(map(float, ours[::2])) == pytest.approx(
        [scipy.stats.ttest_ind(a, b, equal_var=False).pvalue for a, b in pairs], rel=1e-6, abs=1e-300)
    assert list(map(float, ours[1::2])) == pytest.approx([welch_half_width(a, b, 0.001) for a, b in pairs], rel=1e-6)


@pytest.mark.slow
def test_arm64_compiles_and_computes_the_same_bits(tmp_path):
    # The libraries' headers are the same on every architecture; the compiler's own come first.
    flags = ["-std=gnu11", "-D_GNU_SOURCE", '-DTIERBENCH_VERSION=""', "-ffp-contract=off", "-fopenmp", "-Wall",
             "-Werror", "-iquote", "harness", "-iquote", ".", "-idirafter", "/usr/include",
             "-idirafter", "/usr/include/libsmartcols", "-idirafter", "/usr/include/libmount",
             "-idirafter", "/usr/include/tracefs", "-idirafter", "/usr/include/traceevent",
             "-idirafter", f"/usr/include/{platform.machine()}-linux-gnu"]
    sources = [path for top in ("harness", "workloads", "collectors", "reports") for path in (ROOT / top).rglob("*.c")]
    output("aarch64-linux-gnu-gcc", *flags, "-fsyntax-only", *sources)
    output("aarch64-linux-gnu-gcc", *flags, "-O2", "-c", "workloads/embedding/train.c", "-o", tmp_path / "train.o")
    output("aarch64-linux-gnu-gcc", *flags, "-O3", "-static", "ci/unit/print_fingerprint.c", "workloads/streams/zipf.c",
           "workloads/embedding/kernels_portable.c", "-lm", "-o", tmp_path / "fingerprint")
    assert output("qemu-aarch64", tmp_path / "fingerprint") == output(BUILD / "unit/print_fingerprint")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="x86-64 only")
@pytest.mark.parametrize("isa, register", [("avx2", "ymm"), ("avx512", "zmm")])
def test_kernels_use_their_registers_and_never_fuse(isa, register):
    code = output("objdump", "-d", BUILD / f"obj/workloads/embedding/kernels_{isa}.o")
    assert re.search(f"vaddps.*{register}", code) and re.search(f"vsqrtps.*{register}", code)
    assert "prefetcht0" in code and not re.search("vfn?m(add|sub)", code)


def test_only_the_worker_has_openmp():
    assert "libgomp" in output("ldd", BUILD / "tierbench-worker")
    assert "libgomp" not in output("ldd", BUILD / "tierbench")


@pytest.mark.parametrize("files, complaint", [
    ({"reports/bad.c": '#include "sys/kfile.h"'}, "reports/bad.c:1"),
    ({"harness/sys/a.c": '#include "sys/b.h"', "harness/sys/b.h": '#include "sys/a.h"'}, "contains a loop"),
    ({f"collectors/crowd/{n}.c": "" for n in range(33)}, "collectors/crowd has 33 files"),
], ids=["upwards", "circle", "crowded"])
def test_the_include_check_can_fail(tmp_path, files, complaint):
    for top in ("harness", "workloads", "collectors", "reports"):
        shutil.copytree(ROOT / top, tmp_path / top)
    output("ci/check-includes", tmp_path)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    done = subprocess.run([ROOT / "ci/check-includes", tmp_path], capture_output=True, text=True)
    assert done.returncode == 1 and complaint in done.stdout + done.stderr


def test_the_reference_is_current():
    assert output("ci/make-reference", BUILD / "tierbench") == (ROOT / "docs/reference.md").read_text(), "run make docs"


def test_a_library_that_is_too_old_is_refused(tmp_path):
    (tmp_path / "jansson.pc").write_text("Name: jansson\nDescription: old\nVersion: 2.13.1\n")
    done = subprocess.run(["make", "libraries"], cwd=ROOT, env={**os.environ, "PKG_CONFIG_PATH": str(tmp_path)}, capture_output=True, text=True)
    assert done.returncode and "jansson >= 2.14" in done.stderr
