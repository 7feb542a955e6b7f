"""Reads a result as JUnit and as OCP output, each held to its public schema where that is at hand."""

import json
import subprocess
from xml.etree import ElementTree

import jsonschema
from conftest import ROOT

SCHEMAS = ROOT.parent / "shared/data/schema"


def junit(tool, folder, *flags):
    """Maps each case's name to its outcome and message."""
    text = tool("report", folder, "--format", "junit", *flags).stdout
    if SCHEMAS.exists():
        subprocess.run(["xmllint", "--noout", "--quiet", "--schema", SCHEMAS / "jenkins-junit-10.xsd", "-"],
                       input=text, text=True, check=True)
    suite = ElementTree.fromstring(text).find("testsuite")
    for total, tag in ("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error"), ("skipped", "*/skipped"):
        assert int(suite.get(total)) == len(suite.findall(tag))
    return {case.get("name"): (case[0].tag, case[0].get("message", case[0].text)) if len(case) else ("pass", "")
            for case in suite}


def ocp_validator():
    schemas = {schema["$id"]: schema for schema in (json.loads(path.read_text()) for path in SCHEMAS.glob("ocp/*.json"))}
    root = json.loads((SCHEMAS / "ocp/root.json").read_text())
    return jsonschema.Draft202012Validator(root, resolver=jsonschema.RefResolver.from_schema(root, store=schemas))


def ocp(tool, folder, *flags):
    """Maps each kind of artifact to those of that kind."""
    lines = [json.loads(line) for line in tool("report", folder, "--format", "ocp", *flags).stdout.splitlines()]
    assert [line["sequenceNumber"] for line in lines] == list(range(len(lines))) and "schemaVersion" in lines[0]
    artifacts, shapes = {}, {}
    for line in lines[1:]:
        for kind, content in (line.get("testRunArtifact") or line["testStepArtifact"]).items():
            artifacts.setdefault(kind, []).append(content)
            # Validation is slow, and measurements differ only in their figures.
            shapes[str(sorted(content)) if kind == "measurement" else kind != "testStepId" and str(content)] = line
    assert len(artifacts["testStepStart"]) == len(artifacts["testStepEnd"]) == len(set(artifacts["testStepId"]))
    if SCHEMAS.exists():
        validator = ocp_validator()
        for line in lines[0], *shapes.values():
            validator.validate(line)
    return artifacts
