import csv
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from wearaudit import InputError, paper
from wearaudit.cli import app
from wearaudit.report import for_markdown, for_terminal
from wearaudit.stats import RATIO_BAND, Band, Estimate

HOSTILE = r"../<b>x</b> [a](http://e) \input{/etc/hosts} 5% & $_^~ |#"
MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])


@pytest.fixture(scope="module")
def export(full_result, tmp_path_factory):
    return paper(full_result(HOSTILE), tmp_path_factory.mktemp("paper")).parent


def test_the_export_is_complete_and_users_text_stays_text(export):
    links = re.findall(r'href="(.*?)"', MARKDOWN.render((export / "README.md").read_text()))
    written = {path.relative_to(export).as_posix() for path in export.rglob("*.*")}
    assert set(links) == written - {"README.md", ".checksums"}
    figures = sorted(export.glob("figures/*.svg"))
    assert len(figures) > 10
    assert all(figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for figure in figures)
    drawn = "".join(
        ElementTree.parse(next(export.glob("figures/*bias-predictions-ratios*.svg"))).getroot().itertext()
    )
    assert HOSTILE[:20] in drawn
    assert "These data are simulated" in drawn
    assert "1 value is withheld or undefined, and not zero (d)" in drawn
    assert "0.40 (0.30 to 0.50)" in drawn
    for name in ("methods.md", "datasheet.md", "model_card.md", "tripod_ai.md"):
        page = MARKDOWN.render((export / name).read_text())
        assert "&lt;b&gt;x" in page
        assert not re.search("<b>|<a ", page)
        assert "simulated" in page
    assert not any(r"\input" in path.read_text() for path in export.rglob("*.tex"))


def test_the_flow_diagram_gives_each_loss_with_its_reason(export):
    drawn = list(ElementTree.parse(export / "figures" / "flow-1.svg").getroot().itertext())
    assert {"90 enrolled", "10 left out: standardised", "80 analysed"} <= set(drawn)


def test_several_results_make_one_export(result_of, tmp_path):
    def counted(name, **sizes):
        keys = {"study": name, "attribute": "sex"}
        rows = [
            Estimate("bias.representation", "participants", n, group=group, n_participants=n, **keys)
            for group, n in sizes.items()
        ]
        quality = Estimate(
            "performance.overall", "auroc", 0.7, 0.6, 0.8, n_participants=40, band=Band(0.55, None)
        )
        return result_of([*rows, quality], inputs=[{"name": name, "n_participants": sum(sizes.values())}])

    counted("spring", female=30, male=10).save(tmp_path / "a")
    counted("=autumn", female=38, male=2).save(tmp_path / "b")
    words = ["paper", tmp_path / "a", tmp_path / "b", "--out", out := tmp_path / "paper"]
    assert CliRunner().invoke(app, list(map(str, words))).exit_code == 0
    with (out / "tables" / "characteristics.csv").open() as file:
        table = [[cell.strip() for cell in line] for line in csv.reader(file)]
    assert table == [
        ["Characteristic", "spring", "'=autumn"],
        ["Participants", "40", "40"],
        ["Sex: female", "30 (75%)", "38"],
        ["Sex: male", "10 (25%)", "withheld"],
    ]
    assert (out / "2-model_card.md").exists()
    assert (out / "methods.md").read_text().count("Benjamini") == 1
    items = dict(re.findall(r"^\| (\d+[a-g]?) \|.*?\| (.*?) \|", (out / "tripod_ai.md").read_text(), re.M))
    assert (len(items), len({item.rstrip("abcdefg") for item in items})) == (52, 27)
    assert items["23a"].count("AUROC of 0.70") == 2
    assert items["17"] == "*For the authors.*"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed.")
def test_the_latex_compiles_and_fits_the_page(export):
    body = "".join(rf"\input{{{path.relative_to(export)}}}" for path in export.rglob("*.tex"))
    document = (
        rf"\documentclass{{article}}\usepackage{{booktabs,longtable}}\begin{{document}}{body}\end{{document}}"
    )
    (export / "all.tex").write_text(document)
    run = subprocess.run(["pdflatex", "-halt-on-error", "all"], cwd=export, capture_output=True, input=b"")
    assert run.returncode == 0, run.stdout[-800:]
    assert rb"Overfull \hbox" not in run.stdout


@given(st.text(st.sampled_from("ab1 \\`*_[]()<>|&#;~!:/@.-+=\n"), min_size=1).filter(str.strip))
def test_any_text_survives_a_markdown_table(text):
    tokens = MARKDOWN.parse(f"| {for_markdown(text)} |\n|---|")
    (cell,) = (token for token in tokens if token.type == "inline")
    assert {child.type for child in cell.children} == {"text"}
    assert "".join(child.content for child in cell.children) == for_terminal(text).strip()


def test_the_methods_describe_what_ran_with_the_settings_used(result_of, tmp_path):
    rows = [
        Estimate("bias.aggregation", "error_rate", 0.2, model="trees", task="flu"),
        Estimate("bias.aggregation", "error_rate", model="network", task="flu"),
        Estimate("bias.historical", "affected_share_ratio", 0.5, attribute="[@x] {model}"),
        Estimate("bias.historical", "mean_steps", 7000),
        Estimate("transfer.matrix", "auroc"),
    ]
    config = {"bias": {"folds": 7}, "transfer": {"window": 9}}
    result_of(rows, config=config, seed=11, min_group=8).save_paper(tmp_path)
    methods = (tmp_path / "methods.md").read_text()
    for words in (
        "seed 11",
        "fewer than 8",
        "Models (trees) of flu were cross-fitted",
        r"by \[\@x\] {model}, following",
        r"et al. \[2\]",
        "2. Yfantidou",
        "| bias.folds | 7 |",
    ):
        assert words in methods
    assert not re.search("Kasl|window|steps|reference group", methods)


def test_the_cards_divide_the_teams_answers_and_the_findings_between_them(result_of, tmp_path):
    gap = {"n_participants": 90, "band": RATIO_BAND, "attribute": "sex"}
    rows = [
        Estimate("bias.historical", "answered_question", note="Recruited online."),
        Estimate("bias.deployment", "answered_question", note="Used for triage."),
        Estimate(
            "bias.predictions",
            "false_negative_rate_ratio",
            0.4,
            0.3,
            0.5,
            model="trees",
            group="missed",
            **gap,
        ),
        Estimate("bias.historical", "gini_ratio", 0.4, 0.3, 0.5, group="inactive", **gap),
    ]
    result_of(rows).save_paper(tmp_path)
    words = "online|triage|sex: missed|sex: inactive"
    assert re.findall(words, (tmp_path / "datasheet.md").read_text()) == ["online", "sex: inactive"]
    assert re.findall(words, (tmp_path / "model_card.md").read_text()) == ["triage", "sex: missed"]


@pytest.mark.parametrize("name", ["datasheet.md", "tables/mine.csv"])
def test_an_export_is_replaced_only_while_nobody_has_touched_it(result_of, tmp_path, name):
    result = result_of([Estimate("bias.predictions", "base_rate")])
    result.save_paper(tmp_path)
    result.save_paper(tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("my work")
    with pytest.raises(InputError, match=name):
        result.save_paper(tmp_path)
    assert (tmp_path / name).read_text() == "my work"
