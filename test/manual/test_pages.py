"""The examples and links of the README and of docs/. See pages.py for the conventions."""

import contextlib
import itertools
import re
from urllib.parse import unquote, urlsplit

import pytest

pytest.importorskip("markdown_it")

from execution.conftest import gpu_architecture

from .pages import ROOT, Reader, parse, read_blocks

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def follow(page, folder, has_gpu=False):
    with contextlib.closing(Reader(folder)) as reader:
        reader.follow(read_blocks(page), has_gpu)


def pages_with(*directives):
    return [
        pytest.param(page, id=page.name)
        for page in PAGES
        if any(block.directive in directives for block in read_blocks(page))
    ]


@pytest.mark.parametrize("page", pages_with("", "fails"))
def test_examples(page, tmp_path):
    follow(page, tmp_path)


def test_the_command_for_each_kind_of_user(tmp_path):
    commands = re.findall(r"\| `(tile-.*)` \|", PAGES[0].read_text())
    assert commands
    page = tmp_path / "commands.md"
    page.write_text("\n".join(["```sh", *commands, "```"]))
    follow(page, tmp_path)


@pytest.mark.gpu
@pytest.mark.parametrize("page", pages_with("gpu"))
def test_examples_that_need_a_gpu(page, tmp_path):
    if not gpu_architecture():
        pytest.skip("no GPU")
    follow(page, tmp_path, has_gpu=True)


def anchors(page):
    """As GitHub makes them from headings."""
    tokens = parse(page)
    return {
        re.sub(r"[^\w\- ]", "", text.content.lower()).replace(" ", "-")
        for opening, text in itertools.pairwise(tokens)
        if opening.type == "heading_open"
    }


def links(page):
    for token in parse(page):
        for child in token.children or []:
            url = urlsplit(child.attrs.get("href") or child.attrs.get("src") or "x:")
            if not url.scheme:
                target = page.parent / unquote(url.path) if url.path else page
                yield target.resolve(), url.fragment


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), f"{target.name}#{anchor}"


def test_readme_leads_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {target for target, _ in links(readme)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("```sh\nfalse | true\ntrue\n```", "page.md:1 failed"),
        ("```python\nx = 1\n```\n```python\nassert x == 2\n```", "page.md:4 failed"),
        ("```mlir\ntile.return\n```", "page.md:1 failed"),
        ("<!-- test: fails -->\n```sh\ntrue\n```", "did not fail"),
        (
            "```python\nprint(1)\n```\n<!-- test: output -->\n```\n2\n```",
            "'2' is not in",
        ),
        ("<!-- test: skp why -->\n```sh\ntrue\n```", "unknown directive"),
    ],
)
def test_wrong_example_is_found(text, message, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(text)
    with pytest.raises(AssertionError, match=message):
        follow(page, tmp_path)
