"""tile-lsp-server, through the messages that an editor sends."""

import json
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"
URI = "file:///kernels/k.mlir"
KERNEL = """\
tile.entry @fill(%out: !tile.ptr<i32>) {
  %rows = tile.iota : tensor<8xi32>
  %twice = arith.addi %rows, %rows : tensor<8xi32>
  tile.return
}
"""
DEEP = "// deep\n" + "module {" * 20_000 + "}" * 20_000


def at(line, character):
    return {"line": line, "character": character}


class Editor:
    def __init__(self):
        self.server = subprocess.Popen(
            ["timeout", "60", "tile-lsp-server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.capabilities = self.ask("initialize", capabilities={})["capabilities"]

    def send_bytes(self, body):
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def send(self, **message):
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def receive(self):
        length = int(self.server.stdout.readline().removeprefix(b"Content-Length:"))
        assert self.server.stdout.readline() == b"\r\n"
        return json.loads(self.server.stdout.read(length))

    def ask(self, method, **params):
        """Also keeps the last diagnostics that came before the answer."""
        self.send(id=1, method=method, params=params)
        while "id" not in (message := self.receive()):
            assert message["method"] == "textDocument/publishDiagnostics"
            self.diagnostics = message["params"]["diagnostics"]
        return message["result"]

    def ask_document(self, method, **params):
        return self.ask(f"textDocument/{method}", textDocument={"uri": URI}, **params)

    def edit(self, method, **params):
        """Gives the line and text of each diagnostic that the editor then shows."""
        self.diagnostics = None
        self.send(method=f"textDocument/{method}", params=params)
        self.ask_document("documentSymbol")
        return [(d["range"]["start"]["line"], d["message"]) for d in self.diagnostics]

    def open(self, text):
        item = {"uri": URI, "languageId": "mlir", "version": 1, "text": text}
        return self.edit("didOpen", textDocument=item)

    def replace(self, start, end, text):
        return self.edit(
            "didChange",
            textDocument={"uri": URI, "version": 2},
            contentChanges=[{"range": {"start": start, "end": end}, "text": text}],
        )


@pytest.fixture
def editor():
    editor = Editor()
    with editor.server:
        yield editor
        editor.ask("shutdown")
        editor.send(method="exit")
        assert editor.server.wait() == 0


@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff", "\r\n")])
def test_example_is_clean_and_has_an_outline(editor, start, newline):
    text = (EXAMPLES / "matmul.mlir").read_text().replace("\n", newline)
    assert editor.open(start + text) == []
    assert '"name": "matmul"' in json.dumps(editor.ask_document("documentSymbol"))


def test_verifier_errors_come_and_go_with_edits(editor):
    assert editor.open(KERNEL) == []
    assert editor.replace(at(2, 0), at(3, 0), "") == []
    ((line, message),) = editor.replace(at(1, 29), at(1, 30), "7")
    assert line == 1 and "power-of-two" in message
    assert editor.replace(at(1, 29), at(1, 30), "16") == []


def test_hover_definition_and_references(editor):
    editor.open(KERNEL)
    use, definition = at(2, 24), at(1, 4)
    hover = editor.ask_document("hover", position=use)["contents"]["value"]
    assert "tile.iota" in hover and "tensor<8xi32>" in hover
    (found,) = editor.ask_document("definition", position=use)
    assert found["range"]["start"] == at(1, 2)
    uses = editor.ask_document(
        "references", position=definition, context={"includeDeclaration": False}
    )
    assert [use["range"]["start"]["line"] for use in uses] == [1, 2, 2]


def test_completes_the_ops_of_the_dialect(editor):
    editor.open(KERNEL.replace("tile.iota : tensor<8xi32>", "tile."))
    items = editor.ask_document("completion", position=at(1, 15))["items"]
    assert {"load_view_tko", "mmaf"} <= {item["label"] for item in items}


def test_deep_document_is_refused_until_it_is_mended(editor):
    assert editor.open(DEEP) == [(1, "input is nested more than 512 deep")]
    assert editor.ask_document("completion", position=at(1, 9))["items"] == []
    assert editor.replace(at(1, 0), at(1, 180_000), KERNEL) == []
    assert "fill" in json.dumps(editor.ask_document("documentSymbol"))
    ((line, message),) = editor.replace(at(0, 0), at(0, 0), DEEP)
    assert line == 1 and "nested" in message


def test_survives_malformed_messages(editor):
    editor.open(KERNEL)
    editor.send_bytes(b"{")
    editor.send(method="textDocument/didOpen", params=3)
    assert editor.replace(at(99, 0), at(99, 1), "x") == []


def test_ends_when_the_editor_goes_away():
    editor = Editor()
    with editor.server:
        editor.server.stdin.close()
        assert editor.server.wait() == 1


def test_survives_a_deep_message(editor):
    editor.send_bytes(b"[" * 100_000)
    assert editor.open(KERNEL) == []


def test_long_line_is_refused_at_its_start(editor):
    [(line, message)] = editor.open("\n#a = " + "[" * 100_000)
    assert (line, message) == (1, "input is nested more than 512 deep")
    assert editor.diagnostics[0]["range"]["start"]["character"] == 0


def test_survives_a_product_with_no_maps(editor):
    text = """func.func @f(%a: tensor<4x4xf32>) {
      %b = linalg.matmul indexing_maps = [] ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>)
                                            outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
      return
    }"""
    assert editor.open(text) == [
        (1, "'linalg.matmul' needs 3 indexing maps, but has 0")
    ]
