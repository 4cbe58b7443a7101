"""Set CUTLINE_TEST_EXAMPLES for a longer run of schemathesis than CI's."""

import os
import subprocess
import sys

from tests.support.exams import adaptive_exam, sit, start

EXAMPLES = os.environ.get("CUTLINE_TEST_EXAMPLES", "3")
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)
# These would make Cutline call whatever address is generated. tests/outbound covers them.
CALLING_OUT = "^(create|change)_(webhook|platform)$"


def test_schemathesis_finds_no_server_error_or_mismatch(site, api, tmp_path):
    exam = adaptive_exam(api)
    attempt = sit(api, start(api, exam))
    known = {
        "exam_id": exam["id"],
        "bank_id": exam["bank_id"],
        "attempt_id": attempt["id"],
        "calibration_id": exam["calibration_id"],
        "person_id": api.get(f"/exams/{exam['id']}/people").json()["data"][0]["id"],
        "item": "Q1",
    }
    # With real ids, generated requests get past the 404 to the work itself.
    lines = (f'"path.{name}" = "{value}"' for name, value in known.items())
    (tmp_path / "schemathesis.toml").write_text("\n".join(("[parameters]", *lines)))
    options = {
        "header": f"Authorization: {api.headers['authorization']}",
        "checks": CHECKS,
        "phases": "examples,fuzzing",
        "max-examples": EXAMPLES,
        "seed": "1",
        "request-timeout": "120",
        "exclude-operation-id-regex": CALLING_OUT,
        "suppress-health-check": "all",
        "generation-database": "none",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/openapi.json"]
    command += [f"--{name}={value}" for name, value in options.items()]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(run.stdout[-1500:])
    assert run.returncode == 0, run.stdout + run.stderr


def test_every_call_lists_its_errors_and_every_json_body_has_an_example(site):
    description = site.client().get("/openapi.json").json()
    schemas, lacking = description["components"]["schemas"], []
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            if path.startswith("/api/") and not {"401", "403"} <= operation["responses"].keys():
                lacking.append(f"errors of {method} {path}")
            content = operation.get("requestBody", {}).get("content", {})
            if body := content.get("application/json"):
                reference = body["schema"].get("$ref") or body["schema"]["anyOf"][0]["$ref"]
                schema = schemas[reference.split("/")[-1]]
                places = (body, body["schema"], schema, *schema["properties"].values())
                if not any("examples" in place for place in places):
                    lacking.append(f"example of {method} {path}")
    assert lacking == []


def test_no_two_schemas_share_a_name(site):
    """Both would be named by their modules, which renames a type in every generated client."""
    schemas = site.client().get("/openapi.json").json()["components"]["schemas"]
    assert [name for name in schemas if "__" in name] == []
