"""A layout that is not read gets an error that names it, and a recipe that works."""

import csv
import io
import json
import re
from pathlib import Path

import pytest
from helpers import ROOT

from lecture03.picker.ambiguity import AmbiguousSchemaError

MANUAL = (ROOT / "lecture03" / "pick_answers.md").read_text("utf-8")
JUDGES = ["judge_a", "judge_b", "judge_c"]
ROWS = [["p", 3, 5, 2], ["p", 9, 8, 9], ["q", 7, 9, 8], ["q", 2, 1, 4], ["q", 4, 5, 1]]
BODY = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
HEADER = "problem,judge_a,judge_b,judge_c\n"
CASES = [
    {
        "problem": problem,
        "metrics": [{"name": n, "score": x} for n, x in zip(JUDGES, row, strict=True)],
    }
    for problem, *row in ROWS
]
NUMBERED_BODY = "".join(f"{x[0]},{i}{x[1:]}\n" for i, x in enumerate(BODY.split()))

# For each recipe's title: a file, and the words with which its error names the layout.
LAYOUTS = {
    "Lists in cells": (
        f'{HEADER}p,"[3, 9]","[5, 8]","[2, 9]"\nq,"[7,2,4]","[9,1,5]","[8,4,1]"\n',
        "lists in cells",
    ),
    "Records nested": (json.dumps({"cases": CASES}, indent=1), "records nested"),
    "A header of several rows": (
        f",,score,score,score\n,,judge_a,judge_b,judge_c\nproblem,candidate,,,\n{NUMBERED_BODY}",
        "several rows",
    ),
    "Merged cells": (f"{HEADER}p,3,5,2\n,9,8,9\nq,7,9,8\n,2,1,4\n,4,5,1\n", "merged"),
    "No header": (BODY, "header is missing"),
}


@pytest.mark.parametrize(
    "options", ["", "--verifiers judge_a", "--verifiers 'judge_*'"]
)
@pytest.mark.parametrize("title", LAYOUTS)
def test_error_names_the_layout_and_the_section(title, options, load_table):
    content, layout_name = LAYOUTS[title]
    with pytest.raises((ValueError, AmbiguousSchemaError), match=layout_name) as error:
        load_table(content, options)
    section = re.search(r'see "(.*?)" in\slecture03/pick_answers.md', str(error.value))[
        1
    ]
    assert f"### {section}\n" in MANUAL


@pytest.fixture
def run_recipe(tmp_path, monkeypatch):
    """Run a recipe on `content`, after any `edit` of its code. Return the output."""
    pytest.importorskip("pandas")
    monkeypatch.chdir(tmp_path)

    def run_recipe(title, content, edit=("", "")):
        code = re.search(rf"\*\*{title}.*?```python\n(.*?)```", MANUAL, re.S)[1]
        Path(re.search(r"input\.\w+", code)[0]).write_text(content, "utf-8")
        exec(code.replace(*edit), {})
        return list(csv.reader(Path("scores.csv").read_text("utf-8").splitlines()))

    return run_recipe


def format_csv(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


TEXTS = ["1.1", "1.10", "None", "NA", "007", "null"]
# The first row has no score.
TEXT_ROWS = [["1", "", "", ""], *([text, "3", "", "0.50"] for text in TEXTS)]


def test_pandas_recipe_for_merged_cells_keeps_the_data(run_recipe):
    rows = [[problem, text, ""] for text in TEXTS for problem in (text, "")]
    _, *output_rows = run_recipe(
        "Merged", format_csv([["problem", "answer", "a"], *rows])
    )
    assert output_rows == [[text, text, ""] for _, text, _ in rows]


@pytest.mark.parametrize("ids", [TEXTS, TEXTS[:2]], ids=["words", "only numbers"])
def test_pandas_recipe_for_a_two_row_header_keeps_the_data(ids, run_recipe):
    rows = [["1", "0", "", ""], *([text, text, "0.50", ""] for text in ids)]
    header = [["", "", "gpt", ""], ["problem", "candidate", "a", "b"]]
    output_rows = run_recipe("A header", format_csv(header + rows))
    assert output_rows == [["problem", "candidate", "gpt_a", "gpt_b"], *rows]


def test_pandas_recipe_for_no_header_keeps_the_data_or_fails(run_recipe):
    assert run_recipe("No header", format_csv(TEXT_ROWS))[1:] == TEXT_ROWS
    for names in '"judge_b"', '"judge_b", "judge_c", "judge_d"':
        with pytest.raises(ValueError, match="Length mismatch"):
            run_recipe("No header", BODY, ('"judge_b", "judge_c"', names))


@pytest.mark.parametrize("format_list", [repr, json.dumps])
def test_pandas_recipe_for_lists_keeps_the_data(format_list, run_recipe):
    answers = ["it's, so", "\N{GRINNING FACE}\\"]
    rows = [["problem", "answer", *JUDGES]]
    expected = rows.copy()
    for text, answer in zip(TEXTS, answers * 3, strict=True):
        rows.append(
            [text, format_list([text, answer]), "[1.10, nan]", "", "[true, None]"]
        )
        expected += [[text, text, "1.10", "", "true"], [text, answer, "nan", "", ""]]
    edit = "names = [", 'names = ["answer", '
    assert run_recipe("Lists", format_csv(rows), edit) == expected
    with pytest.raises(ValueError, match="same length"):
        run_recipe("Lists", f'{HEADER}p,"[1, null]","[1, 2]",[1]\n')


def test_pandas_recipe_for_label_studio_keeps_the_data(run_recipe):
    cells = ['[{"rating": 3}]', '[{"rating":4.50}]', "", "[]", '[{"rating": null}]', ""]
    rows = [["problem", "rating"], *zip(TEXTS, cells, strict=True)]
    problems, ratings = zip(
        *run_recipe("Label Studio", format_csv(rows))[1:], strict=True
    )
    assert list(problems) == TEXTS and ratings == ("3", "4.50", "", "", "", "")


def test_pandas_recipe_for_nested_records_keeps_the_data(run_recipe):
    ids = ["1.1", "1.10", '"None"', '"NA"']
    metrics = '[{"name": "a", "score": 3}, {"name": "b", "score": null}, {"name": "c"}]'
    cases = ", ".join(f'{{"problem": {text}, "metrics": {metrics}}}' for text in ids)
    _, *output_rows = run_recipe("Records", f'{{"cases": [{cases}]}}')
    assert output_rows == [[text, "3", "", ""] for text in TEXTS[:4]]


@pytest.mark.parametrize("title", LAYOUTS)
def test_pandas_recipe_gives_the_table(title, load_table, run_recipe):
    run_recipe(title, LAYOUTS[title][0])
    table, expected = (
        load_table(Path("scores.csv").read_bytes()),
        load_table(HEADER + BODY),
    )
    assert list(table.verifiers.values()) == list(expected.verifiers.values())
    assert table.problems == expected.problems


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"run": "a", "cases": CASES}), "records nested"),
        ("q1,0.31,0.5\nq1,0.2,0.7\nq2,0.9,0.1\nq2,0.4,0.6\n", "header is missing"),
        ("q1,yes,no\nq1,no,no\nq2,yes,yes\n", "header is missing"),
        ("t1,w1,1\nt1,w2,0\nt2,w1,1\n", "header is missing"),
        (f"{HEADER}id,north,south,east\n{BODY}", "several rows"),
        (f"{HEADER},1-10,1-10,1-10\n{BODY}", "several rows"),
    ],
)
def test_other_forms_of_each_layout_are_named(content, message, load_table):
    with pytest.raises(ValueError, match=message):
        load_table(content)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (f"problem,3,5,2\n{BODY}", ""),
        ("image,1,2,3\na,1,0,1\nb,0,0,1\n", ""),
        ("reply,pass,valid,right\na,1,0,1\nb,0,0,1\n", "--verifiers pass valid right"),
        (
            f"{HEADER}p,timeout,error,timeout\n{BODY}",
            "--missing=timeout --missing=error",
        ),
        (f"{HEADER}p,,,\n{BODY}", ""),
    ],
)
def test_unusual_header_or_first_row_is_still_read(content, options, load_table):
    assert len(load_table(content, options).verifiers) == 3


def test_failed_calls_in_the_first_row_are_not_a_header(load_table):
    with pytest.raises(ValueError, match="--missing=timeout"):
        load_table(f"{HEADER}p,timeout,timeout,timeout\n{BODY}")


@pytest.mark.parametrize(
    "content",
    [
        '"problem" "a" "b c"\n"1" "p" 3 0.5 \r\n"2" "p" NA 0.25\n',
        '"problem" "a" "b c"\n"x" "p" 3 0.5\n"z" "p" NA 0.25\n',
        'problem  a  "b c"\np        3  0.5  \np        NA 0.25\n',
        'problem notes a "b c"\n"p" "So, \\"it\\"; no" 3 0.5\n"p" "a, b" NA 0.25\n',
        '"problem" "notes" "a" "b c"\n"1" "p" "A \\"b\\" c, d; e" 3 0.5\n'
        '"2" "p" "\\"f\\", g" NA 0.25\n',
    ],
    ids=["R", "R with named rows", "aligned", "R with quoted text", "R with commas"],
)
def test_space_separated_file_is_read(content, load_table):
    table = load_table(content)
    assert table.verifiers == {"a": [3, None], "b c": [0.5, 0.25]}
    assert table.problems == ["p", "p"]


@pytest.mark.parametrize("content", ["my judge\n0.8\n0.2\n", "judge\n80 %\n20 %\n"])
def test_single_column_with_spaces_is_not_split(content, load_table):
    assert list(load_table(content).verifiers.values()) == [[0.8, 0.2]]
