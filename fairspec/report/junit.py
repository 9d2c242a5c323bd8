"""JUnit XML. What was not decided is an `error`, since CI servers show a skipped test as green."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fairspec.report.runs import Judgement, Run
from fairspec.report.terminal import plain
from fairspec.report.wording import REPORT_ONLY

_FOR_EXIT_CODE = {1: "failure", 2: "error", 3: "error"}
_FOR_VERDICT = {"fail": "failure", "inconclusive": "error", "skipped": "skipped"}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_NOT_XML = re.compile("[\ufffe\uffff]")


def render(run: Run) -> str:
    suites = Element("testsuites", name=f"fairspec {run.command}")
    suites.extend([_suite(run, judgement) for judgement in run.judgements])
    for element in (suites, *suites):
        for attribute, tag in _COUNTS.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(suites)
    # Character references keep the file right whatever encoding standard output has.
    xml = _NOT_XML.sub("\ufffd", tostring(suites, "unicode")).encode("ascii", "xmlcharrefreplace").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}'


def _suite(run: Run, judgement: Judgement) -> Element:
    """A test for the verdict, and one for each statement that has its own."""
    suite = Element("testsuite", name=judgement.subject)
    file = plain(run.path(judgement.spec).as_posix())
    whole = SubElement(suite, "testcase", classname=judgement.subject, name="verdict", file=file)
    if judgement.exit_code:
        errors = [plain(each.message) for each in judgement.findings() if each.severity == "error"]
        message = f"{judgement.verdict}: {'; '.join(errors)}"
        failure = SubElement(whole, _FOR_EXIT_CODE[judgement.exit_code], type=judgement.verdict, message=message)
        failure.text = judgement.text
    else:
        if judgement.verdict == REPORT_ONLY:
            SubElement(whole, "skipped", message=f"{REPORT_ONLY}: the spec has no requirements")
        SubElement(whole, "system-out").text = judgement.text
    for each in judgement.statements:
        case = SubElement(suite, "testcase", classname=judgement.subject, name=plain(each.text), file=file)
        if each.span.path == judgement.spec:
            case.set("line", str(each.span.line))
        if each.verdict == "pass":
            SubElement(case, "system-out").text = plain(each.detail)
        else:
            SubElement(case, _FOR_VERDICT[each.verdict], message=plain(f"{each.verdict}: {each.detail}"))
    return suite
