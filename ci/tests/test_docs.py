"""The manual: its commands run, its links lead somewhere, and its messages are the program's.

docs/development.md, "Writing the manual", says how a page marks its commands."""

import re
import shlex
import subprocess

import pytest
from conftest import NOBODY, ROOT, make, open_folder, top_folder

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
WALKS = [ROOT / "README.md", ROOT / "docs/tutorial.md", ROOT / "docs/hardware.md", *sorted(ROOT.glob("docs/guides/*.md"))]
BLOCK = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```$", re.M | re.S)


def name_of(page):
    return str(page.relative_to(ROOT))


def commands_of(block):
    return [line for line in block.replace("\\\n", " ").splitlines() if line.strip() and not line.startswith("#")]


def needs_more(block):
    return block.startswith("# Needs ")


def boots_a_guest(block):
    return not needs_more(block) and bool(re.search(r"--lab(?!-sizes)|tierbench lab |make demo", block))


def with_its_status(command):
    wanted = re.search(r"# exits (.*)", command)
    if not wanted:
        return command
    return f"status=0; {command[:wanted.start()]} || status=$?; case $status in {wanted[1].replace(' or ', '|')}) ;; *) exit 99 ;; esac"


def follow(page, tool, in_the_lab):
    """Does what a reader does, in a folder that has the programs where a checkout has them. Gives how many blocks it ran."""
    (tool.folder / "build").symlink_to(tool.program.parent)
    demo = re.search(r"^demo:.*?^\t\$\(BUILD\)/(.*?)$", (ROOT / "Makefile").read_text(), re.M | re.S)[1]
    tool.environment["PATH"] = f"{tool.program.parent}:{tool.environment['PATH']}"
    script, blocks = [], 0
    for language, name, block in BLOCK.findall(page.read_text()):
        if name:
            script.append(f"printf %s {shlex.quote(block)} >{name}")
        elif language == "sh" and not needs_more(block):
            if boots_a_guest(block) and not in_the_lab:
                continue
            blocks += 1
            script += [with_its_status(demo if command == "make demo" else command) for command in commands_of(block)]
    done = subprocess.run(["sh", "-exc", "\n".join(script)], cwd=tool.folder, env=tool.environment, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **NOBODY)
    assert done.returncode == 0, done.stdout
    return blocks


def pages_with(wanted):
    return [page for page in WALKS if any(language == "sh" and wanted(block) for language, _, block in BLOCK.findall(page.read_text()))]


@pytest.mark.parametrize("page", pages_with(lambda block: not needs_more(block) and not boots_a_guest(block)), ids=name_of)
def test_the_commands_run(page, tb):
    assert follow(page, tb, in_the_lab=False)


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.parametrize("page", pages_with(boots_a_guest), ids=name_of)
def test_the_commands_run_in_the_lab(page, tb, default_kernel):
    assert follow(page, tb, in_the_lab=True)


@pytest.mark.parametrize("page", pages_with(lambda block: "tierbench " in block), ids=name_of)
def test_every_command_has_only_real_flags_and_keys(page, tb):
    """This reaches the commands that need hardware too."""
    reference = (ROOT / "docs/reference.md").read_text()
    calls = [call for language, _, block in BLOCK.findall(page.read_text()) if language == "sh"
             for command in commands_of(block) for call in re.findall(r"tierbench ([a-z]+) ?([^#|;]*)", command)]
    assert calls
    for command, arguments in calls:
        usage = "".join(tb(each, "--help").stdout for each in {command, "run" if command in ("nightly", "bisect", "fleet") else command})
        for flag in re.findall(r"(?<!\S)--?[a-z][a-z-]*", arguments):
            assert re.search(rf"(?<![\w-]){flag}(?![\w-])", usage), f"tierbench {command} has no {flag}"
        for key in re.findall(r"--set '?(?:sweep\.)?([\w.]+)=", arguments):
            assert f"| {key} |" in reference, f"there is no key {key}"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", BLOCK.sub("", page.read_text())) if "://" not in link]


def broken_links(pages):
    for page in pages:
        for link in links_of(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                yield f"{page}: {link}"


def test_every_link_and_anchor_leads_somewhere():
    assert not list(broken_links(PAGES))


def test_the_installed_manual_has_every_page_and_working_links():
    staged = open_folder(top_folder())
    make("install", f"DESTDIR={staged}", "PREFIX=")
    installed = [staged / "share/doc/tierbench" / name_of(page) for page in PAGES]
    assert not list(broken_links(installed))


def test_the_contents_list_every_page():
    contents = ROOT / "docs/README.md"
    assert set(PAGES) - {(contents.parent / link.partition("#")[0]).resolve() for link in links_of(contents)} == {contents, ROOT / "README.md"}


def source_text():
    """With the pieces of each C string joined."""
    files = [path for folder in ("harness", "workloads", "collectors", "reports", "profiles") for path in (ROOT / folder).rglob("*")
             if path.suffix in (".c", ".h", ".sh", ".ini", ".py")]
    return re.sub(r'"\s*\\?\n\s*"', "", "".join(path.read_text() for path in files))


def test_the_source_names_only_pages_that_exist():
    assert not [name for name in set(re.findall(r"\bdocs/[\w/-]+\.md", source_text())) if not (ROOT / name).exists()]


def test_troubleshooting_quotes_messages_that_the_program_has():
    first_cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
    quotes, source = [quote for cell in first_cells for quote in re.findall(r"`(.*?)`", cell)], source_text().replace("%%", "%")
    assert len(quotes) > 50 and not [quote for quote in quotes if quote not in source]
