"""How a command line is read."""

import re

import pytest

PLAN = ("--dry-run", "--set=run.collectors=unprivileged")


@pytest.fixture(params=[{}, {"POSIXLY_CORRECT": "1"}], ids=["gnu", "posix"])
def tool(request, tb):
    tb.environment.update(request.param)
    return tb


@pytest.mark.parametrize("line, written", [
    ("copy -o out", "out"), ("-o out copy", "out"), ("-oout copy", "out"), ("-o=out copy", "=out"),
    ("copy --output out", "out"), ("copy --output=a=b", "a=b"), ("-o first copy --output=last", "last"),
    ("-o --help copy", "--help"), ("--output -- copy", "--"), ("-o out -- copy", "out"), ("copy -o out --", "out")])
def test_each_way_to_give_a_value(tool, line, written):
    tool.copy_fixture()
    tool("report", "--format=csv", *line.split())
    assert {path.name for path in tool.folder.iterdir()} == {"copy", written}
    assert tool.text(written) == tool("report", "copy", "--format", "csv").stdout


@pytest.mark.parametrize("name, line", [("--help", "-- --help"), ("--", "-- --"), ("-", "-")])
def test_operands_that_look_like_flags(tool, name, line):
    tool.copy_fixture(name)
    tool.copy_fixture()
    assert tool("report", "--format=csv", *line.split()).stdout == tool("report", "--format=csv", "copy").stdout


def test_a_flag_that_may_be_repeated_keeps_every_value(tool):
    plan = tool("run", "--set", "run.trials=7", "quick", *PLAN, "--set=workload.size=345MiB", "--set", "run.trials=9").stdout
    assert re.search(r"\b9 trials", plan) and re.search(r"\b345 MiB", plan)


def test_flags_end_where_a_command_for_the_guest_starts(tool):
    share = ("--lab-share", "nowhere")
    assert "cannot share nowhere" in tool("lab", *share, "ls", "--help", "--lab-sockets=0", status=2).stderr
    assert "use 1 to 4" in tool("lab", *share, "--lab-sockets=0", "ls", "--help", status=2).stderr


def test_any_flag_for_the_guest_implies_lab(tb):
    for flag in "--lab-cpus=2", "--lab-share=.", "--lab-qemu-arg=-S":
        assert "without --lab" in tb("run", "quick", *PLAN, "--sysroot=nowhere", flag, status=2).stderr
    assert "name a folder" in tb("run", "quick", *PLAN, "--sysroot=nowhere", "--lab-sizes", status=2).stderr


@pytest.mark.parametrize("line, message", [
    ("run quick --dry", "unknown option '--dry'; did you mean"), ("run quick --labe=x", "unknown option '--labe'; did you mean '--label'?"),
    ("run quick --outpu", "unknown option '--outpu'; did you mean '--output'?"), ("run quick --re", "unknown option '--re'"),
    ("run quick --lab-kerne 6.1", "did you mean '--lab-kernel'?"), ("run quick --hel", "unknown option '--hel'"),
    ("run quick --YES", "unknown option '--YES'"), ("run quick --=x", "unknown option '--'"), ("run quick ---yes", "unknown option '---yes'"),
    ("run quick -x", "unknown option '-x'"), ("run quick -:", "unknown option '-:'"), ("run quick -dry-run", "unknown option '-d'"),
    ("doctor --format json", "unknown option '--format'; see 'tierbench doctor --help'"),
    ("restore --force", "unknown option '--force'"), ("report . --lab-cpus 2", "unknown option '--lab-cpus'"),
    ("run quick -yes", "-y takes no value"), ("run quick --yes=no", "--yes takes no value"), ("run quick --yes=", "--yes takes no value"),
    ("run quick -o", "-o needs a value; see 'tierbench run --help'"), ("run quick --label", "--label needs a value"),
    ("run --label= quick", "--label needs a value"), ("run quick --lab-cpus", "--lab-cpus needs a value"),
    ("run quick --lab-cpus=x", "--lab-cpus: "), ("run quick slow", "did not expect 'slow'; use: tierbench run PROFILE"),
    ("run quick -- --dry-run", "did not expect '--dry-run'"), ("run --", "an argument is missing"), ("lab --", "an argument is missing")])
def test_a_bad_line_is_refused_with_its_cause(checked, line, message):
    done = checked(*line.split(), status=2)
    assert message in done.stderr and re.fullmatch("tierbench: .*\n", done.stderr) and not done.stdout
    assert not list(checked.folder.iterdir())


def test_every_command_explains_itself(tb):
    for command in re.findall(r"^  (\w+) ", tb("--help").stdout, re.M):
        done = tb(command, "--help", "--not-read")
        assert done.stdout.startswith(f"Usage: tierbench {command} ") and done.stdout == tb(command, "-h").stdout and not done.stderr
    assert re.search(r"^  --lab-timeout VALUE +The guest is stopped after this long\. Default: 2h$", tb("run", "quick", "-h").stdout, re.M)
