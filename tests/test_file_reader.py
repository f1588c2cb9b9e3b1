"""Files as people save them give the clean file's table, or a clear message."""

import csv
import gzip
import json
import tracemalloc

import pytest
from helpers import PlainTable

from lecture03.picker import file_reader, raw_table
from lecture03.picker.cell_parser import normalize_answer
from lecture03.picker.reader_options import ReaderOptions

REFERENCE_CSV = (
    "problem,answer,correct,a,b,c\np1,7,1,0.5,1,-2.25\np2,9,0,1.5,0,\np1,,0,0.25,1,3\n"
)
TABLE = PlainTable(
    verifiers={"a": [0.5, 1.5, 0.25], "b": [1, 0, 1], "c": [-2.25, None, 3]},
    problems=["p1", "p2", "p1"],
    candidates=["0", "0", "1"],
    answers=["7", "9", None],
    labels=[True, False, False],
    skipped={},
)
RECORD = {
    "problem": "What is 3 + 4?",
    "answer": "7",
    "extracted_answers": ["7", None],
    "answer_correct": [True, False],
    "rm_scores": [0.5, None],
    "judge_verdicts": [[1.0], [0.0]],
    "prm_step_scores": [[0.1, 0.2], [0.3]],
    "weaver_scores": [0.9, 0.1],
}


def prepend_column(name, *cells):
    rows = zip((name, *cells), REFERENCE_CSV.splitlines(), strict=True)
    return "".join(f"{cell},{row}\n" for cell, row in rows)


FORMAT_VARIANTS = {
    "clean": REFERENCE_CSV,
    "BOM and CRLF": "\ufeff" + REFERENCE_CSV.replace("\n", "\r\n"),
    "tabs": REFERENCE_CSV.replace(",", "\t"),
    "semicolons": REFERENCE_CSV.replace(",", ";").replace(".", ","),
    "spaces": REFERENCE_CSV.replace(",", " , "),
    "header case": REFERENCE_CSV.replace("problem,answer", " Problem ID ,ANSWER"),
    "blank rows": "\n" + REFERENCE_CSV.replace("\n", "\n\n,,,,,\n"),
    "title": "Scores, second run\n\n" + REFERENCE_CSV,
    "padded title": "Scores,May,,,,\n" + REFERENCE_CSV,
    "trailing commas": REFERENCE_CSV.replace("\n", ",,\n"),
    "words": REFERENCE_CSV.replace(",1,", ",Yes,").replace(",0,", ",FALSE,"),
    "NA": REFERENCE_CSV.replace(",\n", ",NA\n").replace(",,", ",NaN,"),
    "other words": REFERENCE_CSV.replace(",1,", ",PASS,").replace(
        ",0,", ",Incorrect.,"
    ),
    "letters": REFERENCE_CSV.replace(",1,", ",y,").replace(",0,", ",N,"),
    "verdicts": REFERENCE_CSV.replace(",1,", ",accept,").replace(",0,", ",rejected,"),
    "usual names": REFERENCE_CSV.replace(
        "problem,answer,correct", "question_id,answer,is_correct"
    ),
    "camel case": REFERENCE_CSV.replace(
        "problem,answer,correct", "taskId,finalAnswer,label"
    ),
    "no answer": REFERENCE_CSV.replace(",,", ",NO_ANSWER,"),
    "percent": REFERENCE_CSV.replace("0.5,", "50%,"),
    "percent after a space": REFERENCE_CSV.replace("0.5,", "50\N{NO-BREAK SPACE}%,"),
    "out of ten": REFERENCE_CSV.replace("0.5,", "5/10,").replace("1.5,", "15 / 10,"),
    "JSON array": json.dumps(
        list(csv.DictReader(REFERENCE_CSV.splitlines())), indent=1
    ),
}


@pytest.mark.parametrize("name", FORMAT_VARIANTS)
def test_format_variants_parse_to_the_same_table(name, load_table):
    assert load_table(FORMAT_VARIANTS[name]) == TABLE


SIZE_NAMES = [
    "tokens",
    "completion_tokens",
    "latency_ms",
    "response_length",
    "n_words",
    "cost_usd",
]


@pytest.mark.parametrize(
    ("column", "expected_name"),
    [
        (["", 0, 1, 2], "unnamed: 1"),
        (["Unnamed: 0", 4, 9, 2], "Unnamed: 0"),
        (["row_id", 4, 9, 2], "row_id"),
        (["notes", '"so; then,\nthis"', "x" * 200_000, 12], "notes"),
        (["code", *['"a;\tb;\n{""c"";\td;\n' + "e;\tf;\n" * 200 + '"'] * 3], "code"),
        (["code", "a;b;c;d;e;f;g", "a;b;c;d;e;f;g", "a;b;c;d;e;f;g"], "code"),
        (["question", "Why?", "How?", "Why?"], "question"),
        *(([name, 4, 1, 0], name) for name in SIZE_NAMES),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_metadata_columns_are_skipped_and_reported(column, expected_name, load_table):
    table = load_table(prepend_column(*column))
    assert list(table.skipped) == [expected_name]
    assert table._replace(skipped={}) == TABLE


@pytest.mark.parametrize(
    "name", ["length_score", "prm_words", "judge", "GPT-4_Rating_Reference"]
)
def test_uncategorized_name_is_a_verifier(name, load_table):
    assert load_table(prepend_column(name, 4, 1, 0)).verifiers[name] == [4, 1, 0]


def test_r_row_names_are_skipped(load_table):
    header, *rows = (
        REFERENCE_CSV.replace(",\n", ",NA\n").replace(",", "\t").splitlines()
    )
    text = "\n".join([header, *(f'"r{k}"\t{row}' for k, row in enumerate(rows))])
    assert load_table(text)._replace(skipped={}) == TABLE


def test_options_assign_roles_and_skip_columns(load_table):
    text = prepend_column("judge", 1, 0, 1).replace(
        "problem,answer,correct", "P,Said,ok"
    )
    table = load_table(text, skip=["JUDGE"], problem="p", answer="said", correct="ok")
    assert table == TABLE._replace(skipped={"judge": "by --skip"})
    for options in ({"skip": ["d"]}, {"problem": "d"}):
        with pytest.raises(ValueError, match="there is no column 'd'"):
            load_table(REFERENCE_CSV, **options)


@pytest.mark.parametrize(
    "cells", [(1, -1, 0), (0, "-1.0", 0), (2, -1, 0), (0.5, -1, 0)]
)
def test_minus_one_must_be_declared(cells, load_table):
    text = prepend_column("lf", *cells)
    for missing in ([], ["-999"]):
        with pytest.raises(ValueError, match="'lf'.*--missing=-1.*--missing=none"):
            load_table(text, missing=missing)
    assert load_table(text, missing=["-1"]).verifiers["lf"] == [cells[0], None, 0]
    assert load_table(text, missing=["none"]).verifiers["lf"] == [cells[0], -1, 0]


def test_word_can_be_declared_missing(load_table):
    assert (
        load_table(REFERENCE_CSV.replace(",\n", ",Timeout\n"), missing=["timeout"])
        == TABLE
    )


@pytest.mark.parametrize(
    "header",
    ["task,worker,label", "Item,Annotator,Rating", "question,worker_id,answer"],
)
def test_long_layout_is_pivoted(header, load_table):
    table = load_table(
        f"{header}\n100,7,1\n100,8,0\n101,8,1\n101,9,1\n100,7,1\n", skip=["9"]
    )
    assert table.verifiers == {"7": [1, None], "8": [0, 1]}
    assert table[1:5] == ([], ["100", "101"], [], [])


def test_long_layout_keeps_problems_answers_and_labels(load_table):
    rows = ["problem,candidate,answer,correct,judge,score"]
    for name, column in TABLE.verifiers.items():
        for *item_cells, x in zip(*TABLE[1:5], column, strict=True):
            cells = [*item_cells[:3], item_cells[3] if name == "b" else None, name, x]
            rows.append(",".join("" if cell is None else str(cell) for cell in cells))
    assert load_table("\n".join(rows)) == TABLE


def test_columns_named_judge_and_score_can_be_wide(load_table):
    table = load_table("problem,judge,score\np,1,0.5\np,0,0.2\n")
    assert list(table.verifiers) == ["judge", "score"]


@pytest.mark.parametrize(
    "spellings",
    [
        ["0.5", "1/2", ".50", "2 / 4", "5e-1", "+0.5."],
        ["1000", "1,000", "1000.0"],
        ["x + 1", "X+1.", " x +1 "],
        ["Bogot\xe1", "bogota\u0301", "BOGOTA\u0301"],
        ["1e999999999"],
        ["1/0"],
    ],
)
def test_equivalent_answers_normalize_equally(spellings):
    assert len(set(map(normalize_answer, spellings)) - {None}) == 1


def test_different_answers_stay_distinct():
    answers = [
        "1 1/2",
        "11/2",
        "0.33",
        "1/3",
        "-1",
        "1",
        "1+x",
        "x+1",
        "1,2",
        "12",
        "2³",
        "23",
        "0",
    ]
    assert len(set(map(normalize_answer, answers)) - {None}) == len(answers)


def test_official_layout_is_parsed(load_table):
    second = {"rm_scores": [2], "armor_rm_score": [1], "j_verdicts_v1": [[1]]}
    table = load_table(f"{json.dumps(RECORD)}\n\n{json.dumps(second)}\n")
    assert table.verifiers == {
        "rm_scores": [0.5, None, 2],
        "judge_verdicts": [1, 0, None],
        "armor_rm_score": [None, None, 1],
        "j_verdicts_v1": [None, None, 1],
    }
    assert table[1:4] == (["0", "0", "1"], ["0", "1", "0"], ["7", None, None])
    assert table.labels == [True, False, None]
    assert list(table.skipped) == [
        "problem",
        "answer",
        "prm_step_scores",
        "weaver_scores",
    ]


@pytest.mark.parametrize("missing_value", [None, float("nan")])
def test_missing_scalar_does_not_change_json_layout(missing_value, load_table):
    record = {"extra": missing_value, "a_scores": [1, 0], "b_scores": [0.5, 0.25]}
    table = load_table(json.dumps(record))
    assert table.verifiers == {"a_scores": [1, 0], "b_scores": [0.5, 0.25]}


def test_options_apply_to_json_lines(load_table):
    text = json.dumps(RECORD | {"uid": "q7", "ok": [0, 1]})
    table = load_table(text, problem="uid", correct="ok", skip=["rm_scores"])
    assert (table.problems, table.labels) == (["q7", "q7"], [False, True])
    assert list(table.verifiers) == ["judge_verdicts"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (REFERENCE_CSV * 2, "line 5 repeats the header"),
        (f"\ufeff{REFERENCE_CSV}" * 2, "line 5 repeats the header"),
        ("a;b\n950;0,5\n1.200;0,4\n", "line 3, column 'a'.*ambiguous"),
        ('{"a": {"0": 1, "1": 0}, "b": {"0": 1, "1": 1}}', 'orient="records"'),
        ('{\n "a": {\n  "0": 1\n }\n}', "double_precision=15"),
        ("评委,b\n1,0\n".encode("gbk"), "--encoding"),
        (",,\n", "empty"),
        (b"PK\x03\x04\x14\x00\xff\xfe", "xlsx"),
        (gzip.compress(REFERENCE_CSV.encode(), mtime=0), "compressed"),
        (b"\x00\x01\x02", "not UTF-8"),
        (REFERENCE_CSV.encode("utf-16"), "not UTF-8"),
        (b"PAR1\x15\x04\xff", "Parquet"),
        (
            "task,worker,label\n1,a,1\n1,b,1\n1,a,0\n",
            "line 4: 'a' has voted.*--candidate",
        ),
        (
            "problem,candidate,judge,score\np,0,a,1\np,0,b,1\np,0,a,0\n",
            "two judges.*mean$",
        ),
        ("notes,id\nfine,1\n", "no column has votes"),
        ("a,b,c\n", "no rows"),
        ("1,0,1\n0,0,1\n", "header"),
        (REFERENCE_CSV.replace(",c\n", ", A\n"), "'a' is repeated"),
        (REFERENCE_CSV.replace("1.5", "oops"), "line 3, column 'a': 'oops'"),
        (REFERENCE_CSV.replace("1.5", "1e999"), "line 3, column 'a'.*infinite"),
        (REFERENCE_CSV.replace("1.5", '"1,500"'), "line 3, column 'a'.*ambiguous"),
        (prepend_column("d", "7/10", "8", "9/10"), "line 3, column 'd'.*ambiguous"),
        (REFERENCE_CSV.replace("9,0", "9,2"), "line 3, column 'correct'"),
        (REFERENCE_CSV.replace("p2", ""), "line 3 has no 'problem'"),
        (REFERENCE_CSV.replace("p2", '"p2'), "line 3: invalid quoting"),
        (REFERENCE_CSV + "p3,1,1\n", "line 5 has 3 cells"),
        (REFERENCE_CSV + "Total,,1,2.25,2,0.75\n", "line 5 looks like a summary"),
        (json.dumps(RECORD | {"rm_scores": [1]}), "unequal length: 'rm_scores'"),
        (json.dumps(RECORD | {"rm_scores": 1}), "must be a list"),
        (json.dumps([RECORD])[:-1], "not one whole JSON array"),
        ('[{"a": 1}, {"a": "oops"}, {"a": 2}]', "record 2, column 'a'"),
        ("# run 2\n" + json.dumps(RECORD), "line 1 is not JSON Lines"),
        (json.dumps(RECORD) + '\n{"score": 1}', "line 2 has no <name>_scores"),
        ('{"a_scores": [1], "a_scores": [2]}', "repeated"),
        (",".join(f"v{j}" for j in range(301)) + "\n" + "1," * 301, "limit of 300"),
    ],
)
def test_invalid_files_raise_value_error(content, message, load_table):
    with pytest.raises(ValueError, match=message):
        load_table(content)


@pytest.mark.parametrize("content", [REFERENCE_CSV, f"{json.dumps(RECORD)}\n" * 2])
def test_row_limit_is_enforced(content, load_table, monkeypatch):
    monkeypatch.setattr(raw_table, "MAX_ROWS", 2)
    with pytest.raises(ValueError, match="limit of 2 rows"):
        load_table(content)


def test_raw_table_memory_is_close_to_the_text_size(tmp_path):
    path, n = tmp_path / "scores.csv", 20_000
    path.write_text("a,b,c,d,e\n" + "0.125,0.25,0.375,0.625,0.875\n" * n)
    tracemalloc.start()
    with path.open("rb") as file:
        file_reader.read_raw_table(file, ReaderOptions())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25 * 5 * n


def test_empty_row_is_kept_if_there_are_no_ids(load_table):
    table = load_table("a,b\n1,1\n,\n\n0,0\n")
    assert table.verifiers == {"a": [1, None, 0], "b": [1, None, 0]}


@pytest.mark.parametrize("cell", ['"Blue" is "a" colour', '"two\n""lines"" here"'])
def test_tsv_is_parsed_with_and_without_quoting(cell, load_table):
    table = load_table(f"problem\ttext\ta\np\t{cell}\t1\np\tred\t0\n")
    assert table.verifiers == {"a": [1, 0]}


@pytest.mark.parametrize(
    "content",
    [
        "a,b,c\n" + "1,0,1\n" * 400,
        "task,worker,label\n" + "".join(f"{k // 2},w{k},1\n" for k in range(60)),
        "".join(json.dumps({f"j{k}_scores": [0, 1]}) + "\n" for k in range(30)),
    ],
    ids=["wide", "long", "keys differ"],
)
def test_cell_limit_is_enforced(content, load_table, monkeypatch):
    monkeypatch.setattr(raw_table, "MAX_CELLS", 1000)
    with pytest.raises(ValueError, match="over the limit of 1,000"):
        load_table(content)


def test_short_row_of_delimiters_is_a_blank_line(load_table):
    assert load_table("a,b,c\n1,1,1\n,\n0,0,0\n").verifiers["a"] == [1, 0]


def test_three_decimals_are_decimals_without_decimal_commas(load_table):
    assert load_table("a;b\n2.581;0.5\n1.200;0.4\n").verifiers["a"] == [2.581, 1.2]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_encoding_option_decodes_the_file(encoding, load_table):
    content = "评委甲,b\n1,0\n0,1\n".encode(encoding)
    assert load_table(content, encoding=encoding).verifiers["评委甲"] == [1, 0]


@pytest.mark.parametrize("code", ["-999", "9999", "99", "-99.0"])
@pytest.mark.parametrize("options", ["", "--verifiers lf", "--missing=-1"])
def test_distant_code_of_nines_must_be_declared(code, options, load_table):
    text = prepend_column("lf", 3, code, 8)
    with pytest.raises(ValueError, match=f"line 3.*--missing={float(code):g} "):
        load_table(text, options)
    assert load_table(text, missing=code).verifiers["lf"] == [3, None, 8]
    table = load_table(text, "--verifiers lf", missing="none")
    assert table.verifiers["lf"] == [3, float(code), 8]


def test_99_near_the_other_scores_is_a_score(load_table):
    assert load_table(prepend_column("d", 20, 99, 85)).verifiers["d"] == [20, 99, 85]


@pytest.mark.parametrize("last_rows", [["19,14"], ["3.17,2.33"], ["19,14", "9,7"]])
@pytest.mark.parametrize("has_problems", [True, False])
@pytest.mark.parametrize("options", ["", "--verifiers a b"])
def test_summary_row_is_rejected(last_rows, has_problems, options, load_table):
    rows = ["a,b", "3,1", "1,2", "9,7", "2,1", "2,2", "2,1", *last_rows]
    if has_problems:
        titles = ["problem", *"pppqqq", "Gesamt", "Maximum"]
        rows = [f"{title},{row}" for title, row in zip(titles, rows, strict=False)]
    with pytest.raises(ValueError, match="line 8 looks like a summary"):
        load_table("\n".join(rows), options)
    assert len(load_table("\n".join(rows[:7])).candidates) == 6
