"""The Chinese demo is the English one in other words."""

import contextlib
import re

import pytest
from helpers import CHECKER_NAMES, capture_error, mark_sweep_after, run_script_process

import verifier_tools
import weaver_demo
from lecture03 import what_if
from lecture03.weaver_demo_zh import CHINESE_MESSAGES
from verifier_tools import get_display_width

# Between them, these runs print every message that the demo has.
OPTION_SETS = [
    "--problems 20",
    "--help",
    "--problems 40 --copy V4 --judge 1,0",
    "--demo 1 --copy V7 --copy V7",
    "--demo 3 --problems 20 --drop V1",
    "--problems 40" + " --judge 0.1,0.9" * 4,
    "--demo 2 --problems 40 --drop V7 --drop V8 --drop V9",
    "--demo 1 --problems 2",
    "--show 1 --problems 20 --demo 2",
    "--demo 2 --problems 40 --candidates 1",
    "--show 0",
    "--failures --problems 20",
    "--seeds 2 --problems 20 --shuffle V1",
    "--seeds 2 --failures",
    "--generator 0",
    "--quantile 1",
    "--problems 1",
    "--problems 4 --generator 1e20",
    "--problems 10000000",
    "--judge 90,10",
    "--copy V99",
    "--demo 1 --copy V8",
    "--problems 20 --drop V1 --drop V2 --drop V3 --drop V4 --drop V5",
]
UNTRANSLATED_WORDS = {"verifier", "coverage", "majority", "vote", "Weaver", "Llama"}


def test_every_message_is_translated_and_every_translation_is_used(capsys, monkeypatch):
    used_messages = set()

    class RecordingDict(dict):
        def get(self, message, default):
            used_messages.add(message)
            return super().get(message, default)

    def capture_output(options):
        with contextlib.suppress(SystemExit):
            what_if.main(options.split())
        out, err = capsys.readouterr()
        return out + err.partition(": ")[2]  # without the program's name

    monkeypatch.setattr(verifier_tools, "TRANSLATIONS", RecordingDict(CHINESE_MESSAGES))
    texts = {options: capture_output(options) for options in OPTION_SETS}
    monkeypatch.setattr(weaver_demo, "MAX_ITER", 1)
    with pytest.warns(RuntimeWarning, match="仍未收敛"):
        capture_output("--problems 8")
    monkeypatch.setitem(weaver_demo.JUDGES, CHECKER_NAMES[0], (0.8, 0.3))
    monkeypatch.setattr(weaver_demo, "MAX_ITER", 10_000)
    assert "重名" in capture_error(lambda _: weaver_demo.main(), capsys)
    monkeypatch.setitem(weaver_demo.JUDGES, "V4 评委 A", (85, 30))
    texts["a bad judge"] = capture_output("--problems 8")

    # Of --help, only what describes our options is ours to translate.
    option_help = texts["--help"].partition("exit\n")[2]
    texts["--help"] = re.sub("[A-Z]{4,}", "", option_help)
    for options, text in texts.items():
        words = set(re.findall(r"(?<![-\w])[A-Z]?[a-z]{2,}", text, re.ASCII))
        assert text and words <= UNTRANSLATED_WORDS, options
    assert set(CHINESE_MESSAGES) - used_messages == {
        "[Enter]"
    }  # which test_pause.py sees


def test_translations_keep_their_placeholders_and_encode_in_gbk():
    for english, chinese in CHINESE_MESSAGES.items():
        placeholders = (
            sorted(re.findall(r"{\d*(.*?)}", text)) for text in (english, chinese)
        )
        assert next(placeholders) == next(placeholders)
        assert chinese.encode("gbk", "replace").decode("gbk") == chinese


def test_sentences_wrap_at_punctuation(capsys, monkeypatch, enable_chinese):
    enable_chinese()
    monkeypatch.setitem(weaver_demo.JUDGES, "V10 judge G", (0.9, 0.1))
    monkeypatch.setattr(weaver_demo, "N_PROBLEMS", 40)
    weaver_demo.main()
    out = capsys.readouterr().out
    assert "只靠 8 个" in out and "V10 评委 G" in out
    assert re.search(r"不加权投票的准确率在演示 1 里是 0\.\d+，现在是 0\.\d+。", out)
    lines = re.findall(r"^(?:- |  ).*", out, re.M)
    assert len(lines) > 10 and all(line[-1] in "，。：；、" for line in lines)


@pytest.mark.parametrize(
    ("options", "table_count"),
    mark_sweep_after(
        [
            ("--problems 20", 5),
            ("--seed 5 --problems 30 --judge .9,.1 --copy V4 --drop V2", 5),
            ("--show 10 --problems 20 --demo 2", 1),
            ("--seeds 2 --problems 20 --copy V1", 2),
        ],
        1,
    ),
)
def test_both_languages_print_equal_numbers_in_aligned_columns(
    options, table_count, capsys, enable_chinese
):
    what_if.main(options.split())
    english = capsys.readouterr().out
    enable_chinese()
    what_if.main(options.split())
    chinese = capsys.readouterr().out
    assert re.findall(r"\d\.\d+", chinese) == re.findall(r"\d\.\d+", english)
    assert max(map(get_display_width, chinese.splitlines())) <= 80
    tables = re.findall(r"^(-+)\n(?:.*\(\d\).*\d\n)*((?:.*[\d#.]\n)+)", chinese, re.M)
    if "--show" in options:  # that table has no rule, so its header gives the width
        _, header, _, _, *lines = chinese.splitlines()
        tables = [(" " * get_display_width(header), "\n".join(lines[:16]))]
    assert len(tables) == table_count
    for rule, body in tables:
        assert set(map(get_display_width, body.splitlines())) == {len(rule)}


@pytest.mark.parametrize(
    ("encoding", "is_encodable"),
    mark_sweep_after([("gbk", True), ("cp1252", False)], 1),
)
def test_non_utf8_output_encodings_do_not_crash(encoding, is_encodable, tmp_path):
    script = "lecture03/weaver_demo_zh.py"
    result = run_script_process(
        script, "--problems=8", cwd=tmp_path, PYTHONIOENCODING=encoding
    )
    assert result.returncode == 0
    assert ("准确率" in result.stdout) == is_encodable
    assert ("PYTHONIOENCODING" in result.stderr) != is_encodable
